"""Sessions in a real PsychoPy window, worked with real clicks and keys."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from experiment.screens.canvas import BAD, BANNER, PAPER
from experiment.session.questionnaire import ITEMS, questionnaire_view
from tests.helpers import (
    Hands,
    centre,
    frozen,
    kill,
    linux_only,
    only_session,
    table,
    wait_for,
    write_protocol,
)

SIZE = (1280, 800)
THREE_SCENARIOS = """
counterbalance_blocks = false
break_between_blocks = false
[[block]]
scenario = "best-choice"
[[block]]
scenario = "first-100"
[[block]]
scenario = "all-in-page"
"""


def start(display, protocol, tracker, *options):
    arguments = ("run", protocol, "--participant", "p", "--tracker", tracker, *options)
    return Hands(display, SIZE, *arguments)


def begin_block(hands):
    hands.click_next(after="instructions")
    hands.click_next(after="concept")


def test_three_scenarios_with_real_clicks_and_the_mouse_as_gaze(xvfb, gazelab):
    protocol = write_protocol(THREE_SCENARIOS)
    with start(xvfb(*SIZE), protocol, "mouse", "--no-calibration", "--pages", 4) as hands:
        hands.click_next(after="welcome")
        begin_block(hands)

        page = hands.page()
        shown = hands.screenshot()
        hands.click(5, 400)  # beside the grid, which turns no page
        hands.move(*centre(page["aois"][3]))
        time.sleep(0.4)
        hands.click(*centre(page["aois"][23]))

        hands.page()
        with frozen(hands.process.pid):
            time.sleep(0.3)
        hands.press("F2")

        begin_block(hands)
        hands.click_next(after="grid")

        begin_block(hands)
        targets = [aoi for aoi in hands.page()["aois"] if aoi["target"]]
        hands.click_next()  # still locked
        for aoi in targets * 2:
            hands.move(*centre(aoi))
            time.sleep(0.3)
        hands.click_next(after="hatched")

        hands.see("questionnaire")
        hands.click_next()  # locked until all twelve are answered
        buttons = questionnaire_view(hands.style, {}).buttons
        for answer in ("fatigue 9", *(f"{item} 3" for item in ITEMS)):
            hands.click(*buttons[answer].box.centre)
        hands.click_next()
        assert "session finished" in hands.finish()

    gazelab("export", "data", "--out", "out")
    pages, responses = table("out", "pages"), table("out", "responses")
    assert pages["ended_by"].to_list() == ["click", "skip", "next", "unlocked"]
    assert pages["dropped_frames"][1] >= 10
    assert responses["value"].to_list() == [24, None, None, *[3] * 12]
    assert responses.select("x_px", "y_px").row(0) == tuple(map(round, centre(page["aois"][23])))
    assert "4" in table("out", "visits").filter(page="s1p01")["aoi"]
    assert [event["action"] for event in only_session().events("operator")] == ["skip"]
    assert np.array_equal(shown, Image.open(Path("out", pages["picture"][0])))
    assert shown.getpixel((2, 2)) == ImageColor.getrgb(BANNER)
    gazelab("predict", "session", "out", "--out", "again.csv")
    assert table(".", "again").equals(table("out", "labels"))


def test_the_target_is_30_px_and_escape_asks_before_it_ends(xvfb):
    with start(xvfb(1400, 900), "best-choice", "sim", "--screen", "1280x800") as hands:
        hands.click_next(after="welcome")
        hands.see("position")
        hands.click_next(after="calibration")
        hands.see("target", settle_s=0.1)
        dark = np.asarray(hands.screenshot().crop((0, 40, *SIZE)).convert("L")) < 100
        assert (dark.any(axis=0).sum(), dark.any(axis=1).sum()) == (30, 30)
        hands.press("Escape")
        hands.see("quit")
        hands.press("n")
        hands.see("target")
        hands.press("Escape")
        hands.see("quit")
        hands.press("y")
        assert "ended early" in hands.finish()
    assert [event["reason"] for event in only_session().events("end")] == ["escape"]


def test_an_outage_pauses_and_a_killed_session_exports(xvfb, emulator, gazelab):
    with start(
        xvfb(*SIZE), "best-choice", emulator.address, "--no-calibration", "--pages", 5
    ) as hands:
        hands.click_next(after="welcome")
        begin_block(hands)
        page = hands.page()
        emulator.stop()
        time.sleep(0.3)
        hands.click(*centre(page["aois"][0]))
        hands.see("lost")
        assert hands.screenshot().getpixel((2, 2)) == ImageColor.getrgb(BANNER)
        emulator.start()
        hands.page()
        kill(hands.process.pid)
        wait_for(lambda: only_session().parts[0].recording.notices[-1]["kind"] == "closed")
    gazelab("export", "data", "--out", "out")
    pages = table("out", "pages")
    assert pages.select("ended_by", "complete", "gap").rows() == [
        ("click", 1, 1),
        ("crash", 0, 0),
    ]
    assert pages["samples"].min() > 10 and set(pages["session_complete"]) == {0}


HEAD = """
import time
from pathlib import Path
from tracker.devices.base import Driver
from tracker.samples import Reading

class Head(Driver):
    def open(self):
        pass

    def read(self, timeout_s):
        time.sleep(0.015)
        if Path("away").exists():
            return [Reading(time.perf_counter())]
        x = 0.1 if Path("aside").exists() else 0.45
        places = dict(left_place_x=x, right_place_x=x + 0.14, left_place_y=0.5, right_place_y=0.5)
        return [Reading(time.perf_counter(), x=0.5, y=0.5, eye_distance_mm=620, **places)]
"""


def test_lost_eyes_and_a_covered_window_hold_the_next_page_back(xvfb):
    Path("head.py").write_text(HEAD, encoding="utf-8")
    options = ("--no-calibration", "--pages", 5)
    with start(xvfb(*SIZE), "best-choice", "driver://head.py", *options) as hands:

        def shows(colour):
            return (
                (
                    np.asarray(hands.screenshot().crop((0, 0, 1280, 700)))
                    == ImageColor.getrgb(colour)
                )
                .all(-1)
                .any()
            )

        hands.click_next(after="welcome")
        begin_block(hands)
        cell = centre(hands.page()["aois"][0])
        Path("away").touch()
        hands.click(*cell)
        hands.see("position")
        assert hands.screenshot().getpixel((2, 2)) != ImageColor.getrgb(BANNER)
        hands.press("space", "Escape")  # Space does not go on without eyes
        hands.see("quit")
        hands.press("n")
        hands.see("position")
        assert len(hands.log("page")) == 1
        hands.press("F2")
        hands.page()
        hands.click(*cell)
        hands.see("position")  # F2 holds for one page
        Path("away").rename("aside")
        wait_for(lambda: shows(PAPER) and shows(BAD))
        assert len(hands.log("page")) == 2
        Path("aside").unlink()
        hands.page()
        with hands.desk.window(0, 0, 40, 40):
            wait_for(lambda: hands.log("hidden"))
            hands.click(*cell)
            hands.see("hidden")
        hands.page()
    assert [event["reason"] for event in hands.log("pause")] == ["no eyes", "no eyes", "hidden"]


def test_a_full_reading_session_with_real_keys(xvfb, gazelab):
    with start(xvfb(*SIZE), "reading", "sim", "--no-calibration") as hands:
        for view in ("welcome", "instructions"):
            hands.see(view)
            hands.press("space")
        for number in range(24):
            for view in ("break",) * (number == 12) + ("task", "passage"):
                hands.see(view, settle_s=0.28)
                hands.press("space")
            hands.see("rating", settle_s=0.28)
            hands.press("83" if number else "4")  # the key code of the number pad's 4
            if hands.log("page")[-1]["columns"]["condition"] == "proofreading":
                hands.see("errors", settle_s=0.28)
                hands.press("Return", "1", "7", "BackSpace", "2", "Return")
            for key in ("1", "3", "5"):
                hands.see("question", settle_s=0.28)
                hands.press(key)
        assert "simulated readers only" in hands.finish()
    gazelab("export", "data", "--out", "out")
    pages, answers = table("out", "pages"), table("out", "responses").drop_nulls("question")
    assert pages["se_score"].to_list() == [4] * 24 and set(pages["n_unknown"]) == {1}
    assert pages["errors_found"].drop_nulls().to_list() == [12] * 6
    assert answers["value"].to_list() == [1, 3, 5] * 24


SCALED_WINDOW = """
import json, subprocess, time
from PIL import Image, ImageGrab
from experiment.display.monitors import find_monitor
monitor = find_monitor(1)
from experiment.display.window import PsychoPyDisplay
from experiment.screens.view import View
from stimuli.areas import Box
from stimuli.grid import grid_cells

cells, picture = grid_cells(Box(0, 0, 640, 400), 6, 4), Image.new("RGB", (640, 400))
for number, cell in enumerate(cells):
    picture.paste((number * 10, 0, 99), (*cell[:2], cell.right, cell.bottom))
display, found = PsychoPyDisplay((640, 400), monitor), []
for scale in (1.25, 1.5, 2):
    display._handle.set_size(int(640 * scale), int(400 * scale))
    time.sleep(0.3)
    display.poll()
    for _ in range(2):
        display.show(View("cells", lambda: picture))
    shot = ImageGrab.grab()
    for cell in cells:
        x, y = (round(middle * scale) for middle in cell.centre)
        subprocess.run(["xdotool", "mousemove", str(x), str(y), "click", "1"], check=True)
        while not (clicks := display.poll()):
            time.sleep(0.001)
        clicked = [other.holds(*clicks[0]) for other in cells].index(True)
        found.append([shot.getpixel((x, y))[0] // 10, clicked])
print(json.dumps(found))
"""


@linux_only("uses xdotool")
def test_pictures_and_clicks_agree_on_a_scaled_display(xvfb):
    environment = os.environ | {"DISPLAY": xvfb(1400, 900)}
    out = subprocess.check_output(
        [sys.executable, "-c", SCALED_WINDOW], env=environment, timeout=90
    )
    assert json.loads(out) == [[number, number] for number in range(24)] * 3


def test_a_screen_that_does_not_exist_is_refused(xvfb):
    Path("rig.toml").write_text("screen_number = 2")
    with start(xvfb(*SIZE), "demo", "sim") as hands:
        error = hands.process.communicate(timeout=60)[1]
    assert error == "There is no screen 2; set the rig's screen_number to one of 1 (1280x800).\n"
    assert not Path("data").exists()
