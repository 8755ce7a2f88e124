import os
import signal
import stat
import subprocess
import sys
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageGrab

from classify.features.events import page_events
from classify.reading.detection import reading_fixations
from classify.study.pages import entries
from classify.study.tables import read_study
from experiment.infolog.judge import Judge
from experiment.infolog.log import Log
from tests.helpers import linux_only, wait_for
from tracker import GazelabError, Screen

SCREEN = Screen(1920, 1080)
WITH_XDOTOOL = linux_only("works the logger with xdotool and signals")


class Logger:
    def __init__(self, display, *options):
        pytest.importorskip("mss")
        pytest.importorskip("tkinter")
        self.display, self._env = display, os.environ | {"DISPLAY": display}
        command = [sys.executable, "-P", "-m", "experiment", "infolog", "record", *options]
        self.process = subprocess.Popen(command, env=self._env, stdout=subprocess.PIPE, text=True)
        while "Ctrl+C" not in (line := self.process.stdout.readline()):
            assert line, "the logger did not start"
        self.log = Log(Path("infolog"))
        time.sleep(0.3)  # the X server begins to pass events on a moment later

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def do(self, commands, then_count=None):
        subprocess.run(["xdotool", *commands.split()], env=self._env, check=True)
        if then_count:
            wait_for(lambda: len(self.log.names()) >= then_count)

    def badge(self):
        return ImageGrab.grab(xdisplay=self.display).getpixel((188, 3))


@WITH_XDOTOOL
def test_real_input_makes_segments_and_no_key_is_kept(xvfb, emulator):
    with Logger(xvfb(800, 600), "--tracker", emulator.address) as logger:
        wait_for(lambda: logger.badge() == (0xB3, 0x26, 0x1E))
        logger.do("type --delay 2 zqxjsecret12345p")
        clicked = datetime.now().astimezone()
        logger.do("mousemove 300 300 click 1", then_count=1)
        wait_for(lambda: list(logger.log.folder.glob("*.csv")))
        logger.do("key ctrl+alt+2 ctrl+alt+4 3")
        logger.do("click --repeat 12 --delay 10 5", then_count=2)
        logger.do("key Return", then_count=3)
        logger.do("key ctrl+alt+p")
        wait_for(lambda: logger.badge() == (0x56, 0x5B, 0x66))
        logger.do("click 1 key Return ctrl+alt+5")
        time.sleep(0.6)
        logger.do("key ctrl+alt+p KP_Enter", then_count=4)
        logger.process.send_signal(signal.SIGINT)
        assert "Logged 4 screenshot(s)" in logger.process.communicate(timeout=60)[0]
        assert logger.process.returncode == 0
    log = logger.log
    segments = [log.segment(name) for name in log.names()]
    assert [segment.rating for segment in segments] == [4, None, None, None]
    assert segments[0].level == "high" and not segments[0].simulated
    assert (segments[0].taken - clicked).total_seconds() >= 0.2
    gaze = log.page(segments[0]).samples
    assert len(gaze) > 5 and 0 <= gaze[0, 0] < gaze[-1, 0] <= segments[0].duration_ms
    paused_ms = (segments[3].taken - segments[2].taken).total_seconds() * 1000
    assert segments[2].duration_ms < paused_ms - 600
    with Image.open(log.picture(segments[0].name)) as picture:
        assert picture.size == (800, 600) and len(picture.getcolors()) == 1
    assert [path.name for path in Path().iterdir()] == ["infolog"]
    for path in [log.folder, *log.folder.iterdir()]:
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
        assert path.is_dir() or b"zqxj" not in path.read_bytes()


@WITH_XDOTOOL
def test_a_killed_logger_keeps_its_gaze_and_a_deleted_segment_stays_deleted(xvfb):
    display = xvfb(800, 600)
    with Logger(display, "--tracker", "sim") as logger:
        logger.do("click 1", then_count=1)
        wait_for(lambda: list(logger.log.folder.glob("*.csv")))
    (first,) = logger.log.names()
    with Logger(display, "--tracker", "sim") as logger:
        wait_for(lambda: logger.log.segment(first).duration_ms)
        logger.do("click 1", then_count=2)
        second = logger.log.names()[1]
        wait_for(lambda: list(logger.log.folder.glob(f"{second}.csv")))
        logger.log.delete(second)
        logger.do("key ctrl+alt+3 Return", then_count=2)
    assert logger.log.segment(first).simulated and logger.log.segment(first).level == "not read"
    assert not list(logger.log.folder.glob(f"{second}*"))


def test_with_no_screen_it_says_so_and_leaves_nothing(gazelab):
    assert "screen" in gazelab("infolog", "record", "--tracker", "sim", fails=True)
    assert not list(Path().iterdir())


def test_a_folder_of_other_files_is_not_made_a_log():
    Path("mine.txt").touch()
    with pytest.raises(GazelabError, match="holds other files"):
        Log.create(Path())


def looking(points, each_ms=240):
    t_ms = np.arange(0, len(points) * each_ms, 1000 / 150)
    noise = np.random.default_rng(0).normal(0, 2, (len(t_ms), 2))
    return np.column_stack([t_ms, np.array(points)[(t_ms // each_ms).astype(int)] + noise])


def test_not_read_is_neither_low_nor_unknown():
    log, judge = Log.create(Path("log")), Judge()
    lines = [(200 + 90 * word, 200 + 45 * line) for line in range(6) for word in range(14)]
    glances = np.random.default_rng(0).uniform(100, 1000, (84, 2))
    away = looking(lines) * (1, np.nan, np.nan)
    judged = []
    for samples in (looking(lines), looking(lines[:6]), looking(glances), away, np.empty((0, 3))):
        segment = log.add(datetime(2027, 1, 4).astimezone(), Image.new("RGB", (4, 4)), SCREEN)
        log.add_gaze(segment.name, samples)
        judged.append(judge.judge(segment, log.page(segment)))
    read, *others = judged
    assert read.condition in ("reading", "skimming", "scanning", "proofreading")
    assert 1 <= read.comprehension <= 5 and read.reading_ms > 15_000 and "simulated" in read.model
    assert [segment.level for segment in others] == ["not read"] * 3 + [None]
    assert replace(others[0], rating=1).level == "low" and len(log.names()) == 5


@pytest.mark.parametrize(
    ("study", "least", "most"),
    [("line-drift", 0.9, 1), ("sat-comprehension", 0.75, 1), ("expert-events", 0, 0.1)],
)
def test_real_reading_is_told_from_real_picture_viewing(shared, study, least, most):
    pages = [entry.page for entry in entries(read_study(shared / "studies" / study))]
    marks = [reading_fixations(page_events(page).fixations, page.screen) for page in pages]
    assert least <= np.concatenate(marks).mean() <= most
