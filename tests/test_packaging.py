import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.helpers import only_session

ROOT = Path(__file__).parents[1]
PACKAGES = ("tracker", "stimuli", "classify", "experiment", "protocols")


def test_the_wheel_is_whole_and_runs_a_session_beside_a_labs_own_files(emulator, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path("dist").iterdir())) as wheel:
        wheel.extractall("site")
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    assert packed == {p.relative_to(ROOT).as_posix() for p in files if p.suffix != ".pyc"}

    Path("experiment.py").write_text("raise SystemExit('this is the lab, not gazelab')")
    Path("stimuli").mkdir()
    script = "import experiment.cli as cli, sys; print(cli.__file__); sys.exit(cli.main())"
    options = "run best-choice --participant P --pages 2 --autopilot --no-calibration --tracker"
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, *options.split(), emulator.address],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert only_session().complete and only_session().events("labels")
