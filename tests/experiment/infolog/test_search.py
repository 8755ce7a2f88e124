import json
import os

import numpy as np
import pytest

from experiment.infolog.engine import Engine
from experiment.infolog.index.groups import Groups
from experiment.infolog.index.ocr import Line, in_blocks
from experiment.infolog.index.scoring import terms_of
from tests.experiment.infolog import screens


@pytest.fixture(scope="module")
def engine(indexed):
    return Engine(indexed.index)


def test_the_copy_whose_matching_words_were_read_leads_its_fold(indexed, gazelab):
    def search(*words):
        return json.loads(gazelab("infolog", "search", *words, "--index", indexed.index, "--json"))

    first, second = search("Where do shellfish grow? In baskets")
    assert first["path"] == str(indexed.oysters)
    assert first["folded"] == [str(indexed.no_gaze), str(indexed.train)]
    assert (first["level"], first["taken"]) == ("high", "2026-03-02T07:30:00")
    assert second["score"] < first["score"]
    assert search("sleeping", "cars")[0]["path"] == str(indexed.train)
    assert search("singers in a church")[0]["path"] == str(indexed.choir)
    assert search("choir", "--no-gaze")[0]["path"] == str(indexed.unread)
    assert [hit["path"] for hit in search("choir", "--level", "LOW")] == [str(indexed.train)]
    assert search("oyster", "--filter", ";; after 7pm on Monday")[0]["path"] == str(indexed.train)
    assert search("--like", indexed.choir, "--limit", 1)[0]["path"] == str(indexed.choir)
    assert "2 more like it" in gazelab("infolog", "search", "tide", "--index", indexed.index)


def test_words_keep_their_spaces_places_and_gaze(engine):
    words = engine.words(0)
    assert " ".join(word.text for word in words) == f"{screens.OYSTERS} {screens.TRAIN}"
    assert (words[0].x_px, words[0].y_px) == pytest.approx((30, screens.TOP), abs=8)
    assert all((word.looked_ms > 0) == (word.y_px < 200) for word in words)
    assert len(engine.fixations(0)) == 18
    assert engine.thumbnail(0).startswith(b"\xff\xd8")


def test_time_facets(engine):
    items = engine.items.to_dict(as_series=False)
    assert items["part_of_day"] == ["early morning", "evening", "morning", "afternoon", "night"]
    assert (items["weekday"], items["month"]) == ([1, 1, 2, 2, 6], [3, 3, 3, 3, 4])
    assert items["level"] == ["high", "low", None, "medium", "not read"]


@pytest.mark.parametrize("text", ["x' OR 1=1 --", '"open (', "* AND NOT:", "\udc80", "a " * 900])
def test_any_text_is_only_text(engine, text):
    assert np.isfinite(engine.text_scores(text)).all()


def test_keywords_ignore_case_accents_and_endings():
    assert terms_of("CAFÉS, stories; turning") == terms_of("cafe story turned")
    assert terms_of("E1234") != terms_of("E1235")


def test_a_changed_clock_folds_but_half_a_new_page_does_not(engine):
    groups, words = Groups(engine.store.read(["group", "signature"])), list(map(str, range(400)))
    page, clock, scrolled = (
        groups.join({"text": " ".join(text), "digest": ""})["group"]
        for text in (words[:200], [*words[:199], "14:31"], words[100:300])
    )
    assert page == clock != scrolled


def test_columns_are_read_one_after_the_other():
    lines = [Line([f"{x} {y}"], np.array([[x, y, 200, 20]])) for y in (0, 25) for x in (0, 300)]
    assert [line.words[0] for line in in_blocks(lines)] == ["0 0", "0 25", "300 0", "300 25"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has access lists instead")
def test_the_index_is_private(indexed):
    assert indexed.index.stat().st_mode & 0o077 == 0
