"""Viewing tasks and ratings in a real window, worked with real keys and clicks."""

import time
from pathlib import Path

import numpy as np
from PIL import Image

from experiment.screens.scales import Panel, Scale
from tests.helpers import Hands, only_session, table, write_protocol

SIZE = (1280, 800)
BOTH = """
counterbalance_blocks = false
break_between_blocks = false
questionnaire = false
[[block]]
scenario = "viewing-tasks"
view_s = 0.5
cue_s = 0.2
pages = 4
practice_pages = 0
[[block]]
scenario = "image-ratings"
pages = 1
practice_pages = 0
"""


def test_every_task_and_every_way_to_set_a_scale(xvfb, gazelab):
    options = ("--participant", "p", "--tracker", "sim", "--no-calibration", "--seed", 0)
    with Hands(xvfb(*SIZE), SIZE, "run", write_protocol(BOTH), *options) as hands:
        hands.click_next(after="welcome")
        hands.click_next(after="instructions")
        for _ in range(4):
            hands.click_next(after="task")
            hands.see("picture", settle_s=0.1)
            task = hands.log("page")[-1]["columns"]["condition"]
            if task == "explicit_judgement":
                hands.see("point", settle_s=0.1)
                hands.click(5, 400)  # beside the picture, which is no answer
                hands.click(480, 240)
            elif task != "free_viewing":
                hands.see("answer", settle_s=0.1)
                hands.press("Left")

        hands.click_next(after="instructions")
        hands.see("ratings")
        columns = hands.log("page")[-1]["columns"]
        flipped = (columns["reversed_scales"] or "").split(";")
        scales = [Scale(name, name in flipped) for name in columns["scale_order"].split(";")]
        panel = Panel(hands.style, scales)
        hands.press("Right", "Right", "Right", "Left", "Down")
        hands.desk.hold("Left", 1.6)
        hands.press("Down", "Next", "Down", "End", "Right", "Down", "3", "Down", "5")
        hands.click(*panel.grade_box(6, 7).centre)
        hands.press("space")  # one scale is not set yet
        hands.click_next()
        hands.press("Up", "Down", "Down", "Left")
        time.sleep(0.5)
        assert len(hands.log("page_end")) == 4
        shown = hands.screenshot()
        hands.press("space")
        assert "session finished" in hands.finish()

    gazelab("export", "data", "--out", "out")
    pages = table("out", "pages")
    assert pages["duration_ms"].to_list()[:4] == [500] * 4
    assert sorted(pages["answer"].drop_nulls()) == ["left", "yes"]
    assert pages.select("click_x", "click_y").drop_nulls().rows() == [(0.25, 0.25)]
    places = [2, -150, 25, 150, -75, 0, 75, -1]
    for scale, place in zip(scales, places, strict=True):
        assert pages[scale.name][4] == (-place if scale.reversed else place)
    held = [e["value"] for e in only_session().events("response") if e["item"] == scales[1].name]
    assert len(held) > 5

    expected = Image.open(Path("out", pages["picture"][4]))
    for row, box in enumerate(panel.rows):
        expected.paste(panel.draw_row(row, places[row], row == 7), box[:2])
    above_continue = slice(0, hands.style.button_box().y_px)
    assert np.array_equal(np.asarray(shown)[above_continue], np.asarray(expected)[above_continue])
