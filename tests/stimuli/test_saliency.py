"""Saliency: the closed forms against the Markov chains themselves, and pop-out displays."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from stimuli.areas import Box
from stimuli.grid import grid_cells
from stimuli.saliency import activation, concentration, image_scores, images_alone, saliency_map

SIZE = (1280, 800)
CELLS = grid_cells(Box(60, 60, 1160, 680), 6, 4)
GREY = (128, 128, 128)


def bars(odd, usual_colour, odd_colour, odd_angle=0):
    page = Image.new("RGB", SIZE, GREY)
    for index, cell in enumerate(CELLS):
        colour, angle = (odd_colour, odd_angle) if index == odd else (usual_colour, 0)
        reach = 55 * np.array([np.sin(np.radians(angle)), np.cos(np.radians(angle))])
        ends = [tuple(cell.centre - reach), tuple(cell.centre + reach)]
        ImageDraw.Draw(page).line(ends, colour, 16)
    return page


def scores(page):
    return image_scores(saliency_map(images_alone(page, CELLS)), SIZE, CELLS)


@pytest.mark.parametrize("odd", [2, 7, 15, 16, 12])
@pytest.mark.parametrize(
    "display",
    [
        ((40, 160, 40), (160, 40, 40)),
        ((150, 150, 30), (60, 60, 210)),
        ((160, 160, 160), (255, 255, 255)),
        ((100, 100, 100), (0, 0, 0)),
        ((255, 255, 255), (255, 255, 255), 90),
        ((255, 255, 255), (255, 255, 255), 45),
    ],
    ids=["red", "blue", "bright", "dark", "level", "tilted"],
)
def test_the_odd_one_pops_out(display, odd):
    assert scores(bars(odd, *display)).argmax() == odd


def test_the_closed_forms_are_the_equilibria_of_the_chains():
    feature = np.random.default_rng(0).random((1, 9, 13), np.float32)
    places = np.indices((9, 13)).reshape(2, -1).T
    apart = np.square(places[:, None] - places).sum(axis=2)

    def equilibrium(pull, reach):
        weights = pull * np.exp(-apart / (2 * (reach * 11) ** 2))
        steps = weights / weights.sum(axis=1, keepdims=True)
        return np.linalg.matrix_power(steps, 2**16)[0]

    active = equilibrium(np.abs(feature.reshape(-1, 1) - feature.ravel()), 0.15)
    assert activation(feature).ravel() == pytest.approx(active, rel=1e-4)
    gathered = concentration(activation(feature)).ravel()
    assert gathered == pytest.approx(equilibrium(active, 0.06), rel=1e-4)


def test_a_banner_and_a_button_change_nothing():
    page = bars(7, (160, 160, 160), (255, 255, 255))
    before = scores(page)
    page.paste((255, 200, 50), (0, 0, 1280, 30))
    page.paste((0, 90, 200), (540, 750, 740, 795))
    assert scores(page).tolist() == before.tolist()


def test_a_score_is_the_mean_of_the_top_quarter():
    ramp = np.tile((np.arange(32, dtype=np.float32) + 0.5) / 32, (20, 1))
    assert image_scores(ramp, SIZE, [Box(320, 0, 640, 800)]) == pytest.approx([0.6875], abs=0.002)


@pytest.mark.parametrize("size", [SIZE, (3, 900), (1, 1)])
def test_nothing_stands_out_of_a_blank_picture(size):
    assert not saliency_map(Image.new("RGB", size, (200, 30, 90))).any()
