"""Stores a small session, every kind of model, a log and its index, with what is read from them.

    python -m tools.store_fixture NEW_FOLDER tests/stored/format-N.zip

Run it from the project's root whenever a format's version goes up. All the gaze is simulated. The
files hold NEW_FOLDER's path, so give one that says nothing of you, such as /srv/lab.
"""

import os
import shutil
import sys
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

from classify.similarity_ratings import RATINGS_FILE
from experiment.cli import main
from experiment.infolog.log import Log
from experiment.session.notes import add_note, flag_page
from tests.experiment.infolog import screens
from tests.helpers import make_images, only_session
from tests.stored.contents import READERS

PROTOCOL = """
questionnaire = false
break_between_blocks = false
images.folder = "photos"
[[block]]
scenario = "best-choice"
[[block]]
scenario = "reading"
limit_s = {reading = 12, skimming = 8, scanning = 8, proofreading = 10}
"""
MODELS = {
    "target": "--label target",
    "svm": "--label target --model svm --features aoi",
    "tsk": "--label target --model tsk --pca",
    "nn": "--label target --model nn",
    "rvm": "--label target --model rvm",
    "lse": "--label target --model lse",
    "condition": "--label condition",
    "comprehension": "--label comprehension",
    "le": "--label condition --model le",
    "forest": "--label condition --model forest --features count",
}


def gazelab(command):
    assert main(command.split()) == 0, command


def store(kept):
    make_images("photos", {"cats": 8, "dogs": 24})
    Path("study.toml").write_text(PROTOCOL.replace('-choice"', '-choice"\nconcept = "cats"'))
    gazelab("simulate study.toml --participants 1 --pages 16 --seed 1 --data training")
    for name, options in MODELS.items():
        gazelab(f"train training {options} --out {kept}/models/{name}.json")
    live = (
        f"--model {kept}/models/{name}.json" for name in ("target", "condition", "comprehension")
    )
    session = f"--participant Zoë --pages 4 --seed 2 --screen 800x600 --data {kept}/data"
    with patch("platform.node", return_value="lab"), patch.dict(os.environ, DISPLAY=""):
        gazelab(f"run study.toml --tracker sim --autopilot {session} {' '.join(live)}")
    add_note(only_session(kept / "data"), "A door slammed.")
    flag_page(only_session(kept / "data"), "s1p02", True)
    (kept / RATINGS_FILE).write_text(
        "rater,item_a,item_b,concept_a,concept_b,main,background\n1,a,b,cats,dogs,2,4\n"
    )
    log = Log.create(kept / "log")
    for hour, text, facts in ((9, screens.OYSTERS, {"rating": 5}), (19, screens.CHOIR, {})):
        taken = datetime(2026, 3, 2, hour)
        screens.log_screen(log, taken, screens.screenshot(text), screens.TOP, **facts)
    gazelab(f"infolog add {log.folder} --index {kept}/index")
    for read in READERS:
        (expected := kept / "expected" / read.__name__).mkdir(parents=True)
        for name, table in read(kept).items():
            table.write_parquet(expected / f"{name}.parquet")


if __name__ == "__main__":
    if len(sys.argv) != 3 or Path(sys.argv[2]).exists():
        sys.exit(__doc__)
    scratch, archive = (Path(name).resolve() for name in sys.argv[1:])
    scratch.mkdir()
    os.chdir(scratch)
    store(Path("stored"))
    shutil.make_archive(str(archive.with_suffix("")), "zip", "stored")
