"""Similarity scores, against the thesis's formula and on drawn images."""

import math

import numpy as np
import pytest
from PIL import Image, ImageDraw

from stimuli.areas import Box
from stimuli.grid import grid_cells
from stimuli.similarity import ContentPairs, image_similarity, rated_pairs, visit_similarity

MEANS = {("lion", "lion"): (5, 4), ("lion", "sky"): (1, 3), ("sky", "sky"): (4, 5)}


def test_an_image_scores_as_the_thesis_says():
    pairs = np.random.default_rng(0).uniform(1, 5, (24, 24, 2))
    found = image_similarity(pairs, np.array(grid_cells(Box(0, 0, 1200, 800), 6, 4), float))
    for m in range(24):
        weights = [math.exp(-(math.dist(divmod(m, 6), divmod(n, 6)) ** 2) / 4) for n in range(24)]
        assert found[m] == pytest.approx((weights @ pairs[m] - pairs[m, m]) / (sum(weights) - 1))


def test_pairs_that_nobody_rated_are_unknown_and_have_no_weight():
    pairs = rated_pairs(["sky", "lion", "car"], MEANS)
    found = image_similarity(pairs, np.array(grid_cells(Box(0, 0, 600, 200), 3, 1), float))
    np.testing.assert_equal(found, [[1, 3], [1, 3], [np.nan, np.nan]])


def test_a_visit_is_compared_with_the_image_before():
    found = visit_similarity(rated_pairs(["sky", "lion", "lion"], MEANS), np.array([1, 2, 2, 0]))
    np.testing.assert_equal(found[:, 0], [np.nan, 5, np.nan, 1])


def test_content_tells_the_centre_from_the_border():
    page, boxes = Image.new("RGB", (480, 160)), [Box(n * 160, 0, 160, 160) for n in range(3)]
    draw = ImageDraw.Draw(page)
    looks = [("green", draw.ellipse), ("blue", draw.ellipse), ("green", draw.rectangle)]
    for box, (ground, shape) in zip(boxes, looks, strict=True):
        draw.rectangle(box.corners, ground)
        shape((box.x_px + 40, 40, box.x_px + 120, 120), "red" if shape == draw.ellipse else "white")
    main, background = ContentPairs()(page, boxes)[0].T
    assert main[1] > main[2]
    assert background[1] < background[2]
