from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from classify.page import Page
from classify.reading.words import fixated_words, word_measures

NAN = np.nan
BOXES = np.array([(100 * (word % 4), 50 * (word // 4), 80, 40) for word in range(12)], float)
PAGE = Page([str(word) for word in range(12)], BOXES, 5000)
"""Three lines of four words."""


def measure(*path, page=PAGE):
    """Each step is a word, or None for off the text, and a duration."""
    rows = [(NAN, ms, 100 * ((word or 0) % 4) + 40, NAN) for word, ms in path]
    lines = [0 if word is None else word // 4 + 1 for word, _ in path]
    return word_measures(np.array(rows).reshape(-1, 4), np.array(lines, np.intp), page)


PATH = [(0, 200), (0, 100), (2, 250), (1, 150), (2, 120), (3, 210), (4, 180), (3, 90), (5, 300)]


def test_a_path_worked_out_on_paper():
    expected = {
        "first_fixation_ms": [200, NAN, 250, 210, 180, 300, NAN],
        "gaze_duration_ms": [300, NAN, 250, 210, 180, 300, NAN],
        "go_past_ms": [300, NAN, 520, 210, 270, 300, NAN],
        "total_time_ms": [300, 150, 370, 300, 180, 300, 0],
        "fixations": [2, 1, 2, 2, 1, 1, 0],
        "skipped": [0, 1, 0, 0, 0, 0, 1],
        "regressions_in": [0, 1, 0, 1, 0, 0, 0],
        "regressions_out": [0, 0, 1, 0, 1, 0, 0],
    }
    measures = measure(*PATH)
    assert list(measures) == list(expected)
    for name, values in expected.items():
        assert_array_equal(measures[name][:7], values, name)


def test_rows_need_not_be_in_reading_order():
    order = np.random.default_rng(0).permutation(12)
    shuffled = measure(*PATH, page=replace(PAGE, boxes=BOXES[order]))
    for name, values in measure(*PATH).items():
        assert_array_equal(shuffled[name], values[order], name)


def test_leaving_the_text_ends_the_first_pass_and_counts_for_no_word():
    measures = measure((0, 200), (None, 999), (0, 100), (1, 50))
    assert measures["gaze_duration_ms"][0] == 200
    assert measures["go_past_ms"][0] == measures["total_time_ms"][0] == 300
    assert not measures["regressions_out"].any()


@pytest.mark.parametrize("at", [0, 1])
def test_a_glance_ahead_does_not_make_the_words_before_it_skipped(at):
    path = [(word, 200) for word in range(12)]
    measures = measure(*path[:at], (10, 60), *path[at:])
    assert_array_equal(measures["gaze_duration_ms"], [200] * 12)
    assert_array_equal(measures["go_past_ms"], [200] * 12)
    assert measures["total_time_ms"][10] == 260
    assert not measures["regressions_in"].any()


def test_reading_ahead_does():
    measures = measure((0, 200), *[(9, 100)] * 6, (1, 200))
    assert np.flatnonzero(measures["skipped"] == 0).tolist() == [0, 9]
    assert measures["go_past_ms"][9] == 800


def test_without_durations_the_counts_remain():
    measures = measure((0, NAN), (2, NAN))
    assert_array_equal(measures["total_time_ms"][:3], [NAN, 0, NAN])
    assert_array_equal(measures["skipped"][:3], [0, 1, 0])


def test_no_fixations_and_no_words():
    measures = measure()
    assert np.isnan(measures["go_past_ms"]).all()
    assert measures["skipped"].all()
    blank = measure((0, 200), page=Page([], np.empty((0, 4)), 200))
    assert not any(len(values) for values in blank.values())


def test_gaps_and_margins_belong_to_the_nearest_word_on_the_line():
    page = Page("ab", np.array([(0, 0, 200, 40), (220, 0, 20, 40)], float), 1000)
    x_px = [-30, 195, 209, 211, 400, NAN, 100, 100]
    fixations = np.array([(0, 100, x, 500) for x in x_px])
    lines = np.array([1, 1, 1, 1, 1, 1, 0, 2])
    assert fixated_words(fixations, lines, page).tolist() == [0, 0, 0, 1, 1, -1, -1, -1]
