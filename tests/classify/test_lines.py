from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from classify.page import Page
from classify.reading.lines import assign_lines, word_lines
from classify.study.pages import entries
from classify.study.tables import KEY, read_study

SPACING_PX = 45


def text(count=18):
    boxes = [
        (300 + 110 * word, 200 + SPACING_PX * (line - 0.5), 96, SPACING_PX)
        for line in range(count)
        for word in range(12)
    ]
    lines = np.repeat(np.arange(1.0, count + 1), 12)
    return Page([str(word) for word in range(len(boxes))], np.array(boxes), 60_000, lines=lines)


def along(rng, lines, step_px=110, longest=99):
    for line in lines:
        x_px = 300 + rng.uniform(10, 80)
        for _ in range(rng.integers(2, longest)):
            if x_px < 1600:
                yield x_px, line
            x_px += rng.normal(step_px, step_px / 4) if rng.random() > 0.1 else -40


def read(rng, lines):
    for line in lines:
        for x_px in np.arange(340, 1600, 110):
            yield x_px + rng.normal(0, 25), line
            if rng.random() < 0.1:
                yield max(x_px - rng.uniform(20, 200), 300), line


def scan(rng):
    line = 1
    for _ in range(50):
        for x_px in rng.uniform(300, 1250) + 160 * np.arange(rng.integers(1, 4)):
            yield x_px, line
        line = (line - 1 + rng.choice([-3, -1, 1, 1, 2, 3])) % 18 + 1


STYLES = {
    "reading": lambda rng: read(rng, range(1, 19)),
    "first half": lambda rng: read(rng, range(1, 10)),
    "skipping": lambda rng: read(rng, [1, 2, 4, 5, 8, 9, 10, 12, 15, 16, 18]),
    "re-reading": lambda rng: read(rng, [*range(1, 9), *range(5, 13), 12, *range(13, 19), 3]),
    "skimming": lambda rng: along(rng, [1, 2, 4, 5, 7, 8, 10, 11, 13, 16, 17, 18], 230, 9),
    "scanning": scan,
}


def recorded(rng, path, offset_px):
    """The path as a tracker with an offset, a slope, drift and noise reports it."""
    x_px, lines = np.array(list(path)).T
    y_px = 200 + SPACING_PX * (lines - 1) + offset_px + rng.normal(0, 6, len(lines))
    y_px += rng.uniform(-20, 20) * (x_px - 950) / 650
    y_px += np.linspace(0, rng.uniform(-20, 20), len(lines))
    return np.column_stack([np.full((len(lines), 2), np.nan), x_px, y_px]), lines


@pytest.mark.parametrize("offset_px", [-45, 0, 25, 45])
@pytest.mark.parametrize("style", STYLES)
def test_lines_are_found_through_offset_slope_and_drift(style, offset_px):
    rng = np.random.default_rng([1, 100 + offset_px])
    fixations, lines = recorded(rng, STYLES[style](rng), offset_px)
    assert np.mean(assign_lines(fixations, text()) == lines) >= 0.95


def test_thousands_of_fixations():
    rng = np.random.default_rng(2)
    fixations, lines = recorded(rng, read(rng, [*range(1, 19)] * 9), 30)
    assert len(lines) > 2000
    assert np.mean(assign_lines(fixations, text()) == lines) >= 0.99


def test_what_is_off_the_text_has_no_line_and_disturbs_nothing():
    rng = np.random.default_rng(3)
    fixations, lines = recorded(rng, read(rng, range(1, 11)), -30)
    off = {5: (1800, 30), 6: (1750, 40), 40: (np.nan, 300), 41: (900, np.nan), 90: (960, 1000)}
    for index, position in off.items():
        fixations[index, 2:], lines[index] = position, 0
    before = fixations.copy()
    assert_array_equal(assign_lines(fixations, text(10)), lines)
    assert_array_equal(fixations, before)


def test_one_line_one_fixation_or_none():
    rng = np.random.default_rng(4)
    fixations, _ = recorded(rng, read(rng, [1, 1]), 40)
    assert (assign_lines(fixations, text(1)) == 1).all()
    assert assign_lines(np.array([[0, 200, 800, 380.0]]), text()).tolist() == [5]
    assert assign_lines(fixations[:0], text()).shape == (0,)
    assert not assign_lines(fixations + 5000, text()).any()
    assert not assign_lines(fixations, Page([], np.empty((0, 4)), 1000)).any()


def test_the_studys_own_line_numbers_are_kept():
    rng = np.random.default_rng(5)
    fixations, lines = recorded(rng, read(rng, range(1, 5)), 20)
    page = replace(text(4), lines=text(4).lines * 2)
    assert_array_equal(assign_lines(fixations, page), lines * 2)


def test_lines_are_inferred_from_uneven_boxes_in_any_order():
    rng = np.random.default_rng(6)
    page = text()
    ascent_px, descent_px = rng.choice([0, 6], (2, len(page.boxes)))
    boxes = page.boxes.copy()
    boxes[:, 1] += 15 - ascent_px
    boxes[:, 3] = 13 + ascent_px + descent_px
    order = rng.permutation(len(boxes))
    assert_array_equal(word_lines(replace(page, boxes=boxes[order], lines=None)), page.lines[order])


def test_real_readers_are_put_on_the_lines_that_the_authors_chose(shared):
    study = read_study(shared / "studies" / "line-drift")
    tables = study["fixations"].sort("onset_ms").partition_by(KEY, as_dict=True)
    right = []
    for entry in entries(study):
        gold = tables[entry.participant, entry.row["page"]]["line_gold"].cast(int).to_numpy()
        right.extend((assign_lines(entry.page.fixations, entry.page) == gold)[gold > 0])
    assert np.mean(right) >= 0.985
