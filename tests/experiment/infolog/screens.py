"""Small screenshots, and gaze that reads them."""

import textwrap
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from stimuli.fonts import default_font, load_font
from tracker import Screen

SCREEN = Screen(720, 400, 200, 111, 600)
OYSTERS = "Oyster farmers on the island hang their baskets in the cold tide and turn them weekly."
TRAIN = "The night train to Vienna leaves at nine, and its sleeping cars are usually sold out."
CHOIR = "Our choir rehearses in the old chapel, where the organ has been silent for ten years."
SECRET = "My bank password is zyzzogeton and nobody else should ever be able to find it here."
TOP, BOTTOM = 30, 280


def screenshot(top, bottom=""):
    picture = Image.new("RGB", (SCREEN.width_px, SCREEN.height_px), "white")
    for y_px, text in ((TOP, top), (BOTTOM, bottom)):
        lines = textwrap.fill(text, 50)
        ImageDraw.Draw(picture).text((30, y_px), lines, "black", load_font(default_font(), 20))
    return picture


def reading(y_px):
    """Samples of two lines being read, from that height down."""
    stops = [(x_px, y_px + 12 + 24 * line) for line in (0, 1) for x_px in range(45, 540, 55)]
    points = np.repeat(stops, 25, axis=0) + np.random.default_rng(0).normal(0, 0.5, (450, 2))
    return np.column_stack([np.arange(len(points)) * 10.0, points])


def log_screen(log, taken, picture, read_at=None, **facts):
    segment = log.add(taken, picture, SCREEN, simulated=True)
    if read_at is not None:
        log.add_gaze(segment.name, reading(read_at))
    log.update(replace(segment, duration_ms=4500, **facts))
    return log.picture(segment.name)
