import os
import shutil
import subprocess
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import settings
from PIL import ImageGrab

from experiment.cli import main
from tracker.devices import gazepoint
from tracker.emulator import Emulator

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Before anything loads LSL, whose discovery would otherwise use the network. Children inherit it.
os.environ["LSLAPICFG"] = str(Path(__file__).with_name("lsl_loopback.cfg"))
os.environ["DISPLAY"] = "none"  # no test sees the real screen
pytest.register_assert_rewrite("tests.tracker.contract")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def _apart_from_the_lab(tmp_path, monkeypatch):
    """No test sees a real tracker or the folder that pytest was started in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gazepoint, "DEFAULT_PORT", 0)


@pytest.fixture(autouse=True)
def _same_seeds_every_time(monkeypatch):
    seeds = SimpleNamespace(randbelow=Random(0).randrange)
    monkeypatch.setattr("experiment.session.plan.secrets", seeds)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return SHARED


@pytest.fixture
def emulator():
    with Emulator(rate_hz=150) as server:
        yield server


@pytest.fixture
def gazelab(capsys):
    """Runs a command here. Returns what it printed or, with `fails`, its one line of error."""

    def run(*arguments, fails=False):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        assert bool(status) == fails, out + err
        if fails:
            assert len(err.splitlines()) == 1, err
        return err if fails else out

    return run


@pytest.fixture(scope="session")
def simulated_study(tmp_path_factory):
    """Four people's sessions of all three scenarios, and their export. Not to be changed."""
    folder = tmp_path_factory.mktemp("study")
    options = "--participants 4 --pages 9 --seed 5 --data"
    assert main(["simulate", "image-search", *options.split(), str(folder / "sessions")]) == 0
    assert main(["export", str(folder / "sessions"), "--out", str(folder / "tables")]) == 0
    return folder


def _windows_desktop(*size):
    if not os.environ.get("GAZELAB_TEST_DESKTOP"):
        pytest.skip("needs a desktop to itself; set GAZELAB_TEST_DESKTOP=1")
    if ImageGrab.grab().size != size:
        pytest.skip(f"needs a screen of {size[0]}x{size[1]}")
    return "desktop"


@pytest.fixture
def xvfb():
    """Starts a virtual screen of a given size, and returns its name.

    Windows has only its own desktop, which tests may take over if GAZELAB_TEST_DESKTOP is set.
    """
    if os.name == "nt":
        yield _windows_desktop
        return
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    servers = []

    def start(width, height):
        read, write = os.pipe()
        options = f"-displayfd {write} -nolisten tcp -noreset -screen 0 {width}x{height}x24"
        servers.append(
            subprocess.Popen(
                ["Xvfb", *options.split()], pass_fds=[write], stderr=subprocess.DEVNULL
            )
        )
        os.close(write)
        with os.fdopen(read) as pipe:
            return f":{pipe.readline().strip()}"

    yield start
    for server in servers:
        server.terminate()
        server.wait()
