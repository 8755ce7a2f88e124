from dataclasses import replace
from random import Random

import numpy as np
import pytest

from tracker import Screen
from tracker.acquisition.commands import Look
from tracker.eye import Eye, Traits

SCREEN = Screen(1920, 1080)
PERFECT = Traits(1000, 0, 0, 0, 0, 0, 4)


def gaze_deg(traits, seconds, looks=None):
    eye = Eye(SCREEN, traits, Random(1), 0)
    if looks is not None:
        eye.follow(looks, 0)
    readings = [eye.step() for _ in range(int(seconds * traits.rate_hz))]
    return np.array([SCREEN.to_px(reading[2:4]) for reading in readings]) / SCREEN.px_per_deg


def test_a_ten_degree_saccade_has_a_human_speed_and_length():
    look = Look(960 + 10 * SCREEN.px_per_deg, 540, 0.3)
    speed = np.abs(np.diff(gaze_deg(PERFECT, 0.3, [look])[:, 0])) * 1000
    assert 300 < speed.max() < 500
    assert 30 < (speed > 30).sum() < 55


def test_blinks_come_at_the_persons_rate():
    lost = np.isnan(gaze_deg(replace(PERFECT, rate_hz=60, blinks_per_min=15), 600)[:, 0])
    assert (np.diff(lost.astype(int)) == 1).sum() == pytest.approx(150, rel=0.25)


def test_the_error_drifts():
    gaze = gaze_deg(replace(PERFECT, rate_hz=60, drift_deg_per_min=0.5), 120, [])
    assert np.hypot(*(gaze[-60:].mean(0) - gaze[:60].mean(0))) == pytest.approx(1, abs=0.2)
