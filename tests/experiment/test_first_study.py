"""What a lab meets on its first study."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from experiment.research import rating_plots, rating_statistics


def test_reading_scores_are_not_ratings():
    def study(*names):
        rows = [dict.fromkeys(names, value) for value in (0.5, 1.5, 2, 3)]
        return SimpleNamespace(entries=[SimpleNamespace(row=row) for row in rows])

    assert not rating_statistics.applies(study("comprehension", "c_score", "se_score"))
    assert rating_statistics.applies(study("interest", "valence"))


@pytest.mark.filterwarnings("error")
def test_long_names_leave_room_for_the_matrix():
    names = ["how_much_would_you_like_to_buy_it", "how_well_do_you_know_this_brand"]
    assert names[0].encode() in rating_plots.matrix(np.eye(2)[:1], ["JADE 1"], names)


def test_selection_by_score_names_its_similarity(gazelab, simulated_study):
    options = "--label target --model lse --features aoi --selection score --out m.json"
    assert "from image content" in gazelab("train", simulated_study / "sessions", *options.split())
    assert "from image content" in json.dumps(json.loads(Path("m.json").read_bytes()))


def test_check_refuses_a_rig_that_a_session_would(gazelab):
    rig = "width_mm = 299\nheight_mm = 531\ndistance_mm = 650"
    Path("rig.toml").write_text(rig, encoding="utf-8")
    assert "measure the picture" in gazelab("check", "best-choice", "--no-pictures", fails=True)


def test_resume_asks_for_a_folder(gazelab):
    assert "P01 is not a folder" in gazelab("resume", "P01", fails=True)
