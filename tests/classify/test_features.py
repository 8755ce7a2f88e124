"""Scan paths worked out on paper, on two rows of three 100 px images that lie 200 px apart."""

from math import nan

import numpy as np
import pytest

from classify.features.thesis import IMAGE_FEATURES, VISIT_FEATURES, image_features, visit_features
from classify.features.visits import find_visits
from classify.page import Page

BOXES = np.array([(x, y, 100, 100) for y in (0, 200) for x in (0, 200, 400)], float)
A, B, C, D, E, F = map(tuple, BOXES[:, :2] + 50)
LOST = (nan, nan)
PATH = [(A, 200), (C, 400), (F, 100), (C, 300), (A, 200)]


def sampled(path, boxes=BOXES, step_ms=10):
    points = [point for point, ms in path for _ in range(round(ms / step_ms))]
    samples = np.column_stack([np.arange(len(points)) * step_ms, points])
    return Page(list("ABCDEF"), boxes, len(points) * step_ms, samples)


def fixated(path):
    durations = np.array([ms for _, ms in path], float)
    rows = np.column_stack([durations.cumsum() - durations, durations, [at for at, _ in path]])
    return Page(list("ABCDEF"), BOXES, durations.sum(), fixations=rows)


def visited(page):
    visits = find_visits(page)
    return [(page.aois[aoi], ms) for aoi, ms in zip(visits.aoi, visits.duration_ms, strict=True)]


PER_IMAGE = {
    "iAd": [400, 0, 700, 0, 0, 100],
    "iAdp": [1 / 3, 0, 7 / 12, 0, 0, 1 / 12],
    "iAdr": [2, 4, 1, 4, 4, 3],
    "iAv": [200, 0, 350, 0, 0, 100],
    "iAvp": [1 / 6, 0, 7 / 24, 0, 0, 1 / 12],
    "iAvr": [2, 4, 1, 4, 4, 3],
    "iFt": [200, 0, 400, 0, 0, 100],
    "iFtp": [1 / 6, 0, 1 / 3, 0, 0, 1 / 12],
    "iFtr": [2, 4, 1, 4, 4, 3],
    "iMx": [200, 0, 400, 0, 0, 100],
    "iMxp": [1 / 6, 0, 1 / 3, 0, 0, 1 / 12],
    "iMxr": [2, 4, 1, 4, 4, 3],
    "iVn": [2, 0, 2, 0, 0, 1],
    "iSn": [0, 2, 0, 0, 0, 0],
}
PER_VISIT = {
    "tAngle": [nan, 0, 270, 90, 180],
    "tPnSpd": [nan, 1.5, 2.5, 2, 1.25],
    "tPoSpd": [nan, 1, 0.5, 1.5, 0.5],
    "tPrDist": [nan, 400, 200, 200, 400],
    "tPrPTime": [nan, 0.5, 4, 1 / 3, 1.5],
    "tPrSpd": [nan, 0.5, 2, 0.5, 0.75],
    "tTime": [200, 400, 100, 300, 200],
    "tPreGrad": [nan, 200, -300, 200, -100],
    "tMnGrad": [200, -50, -50, 50, -100],
    "t2reg": [nan, nan, nan, 100, 800],
    "tVn2reg": [nan, nan, nan, 1, 3],
    "lmn": [0, 0, 100, 0, 0],
    "lmx": [0, 400, 0, 300, 0],
}


@pytest.mark.parametrize("make", [sampled, fixated])
def test_all_27_features(make):
    page = make(PATH)
    visits = find_visits(page)
    assert (tuple(PER_IMAGE), tuple(PER_VISIT)) == (IMAGE_FEATURES, VISIT_FEATURES)
    np.testing.assert_allclose(image_features(page, visits).T, list(PER_IMAGE.values()))
    np.testing.assert_allclose(visit_features(page, visits).T, list(PER_VISIT.values()))


def test_first_longest_and_mean_visits_rank_apart():
    page = sampled([(A, 100), (B, 300), (A, 400), (C, 200), (B, 100), (C, 350)])
    found = dict(
        zip(IMAGE_FEATURES, image_features(page, find_visits(page))[:3].T.tolist(), strict=True)
    )
    assert (found["iFt"], found["iFtr"]) == ([100, 300, 200], [3, 1, 2])
    assert (found["iMx"], found["iMxr"]) == ([400, 300, 350], [1, 3, 2])
    assert (found["iAv"], found["iAvr"]) == ([250, 200, 275], [2, 3, 1])


def test_a_blink_neither_splits_a_visit_nor_makes_one():
    dragged_down = [(D, 20), (LOST, 200), (D, 20)]
    assert visited(sampled([(A, 200), *dragged_down, (A, 200), (B, 100)])) == [
        ("A", 640),
        ("B", 100),
    ]


def test_a_long_loss_is_not_counted_as_looking():
    assert visited(sampled([(A, 200), (LOST, 2000), (A, 100)])) == [("A", 200), ("A", 100)]


def test_samples_that_never_arrived_are_not_counted_as_looking():
    page = sampled([(A, 3000)])
    samples = np.delete(page.samples, slice(20, 290), axis=0)
    assert visited(Page(page.aois, BOXES, 3000, samples)) == [("A", 200), ("A", 100)]


def test_jitter_on_the_edge_between_two_images_is_one_visit():
    touching = np.array([(x, 0, 100, 100) for x in range(0, 600, 100)], float)
    jitter = [((103, 50), 90), ((97, 50), 90)] * 3
    assert visited(sampled([(A, 100), *jitter, ((150, 50), 200)], touching)) == [
        ("A", 640),
        ("B", 200),
    ]


def test_passing_through_an_image_is_a_skip():
    page = sampled([(A, 200), (B, 20), (C, 200)])
    assert visited(page) == [("A", 200), ("C", 200)]
    assert image_features(page, find_visits(page))[1, -2:].tolist() == [0, 1]


@pytest.mark.parametrize("path", [[(LOST, 500)], [((900, 900), 500)], [(A, 10)]])
def test_a_page_without_visits(path):
    page = sampled(path)
    visits = find_visits(page)
    assert not image_features(page, visits)[:, 0].any()
    assert visit_features(page, visits).shape == (0, 13)
