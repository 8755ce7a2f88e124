import numpy as np
import pytest
from PIL import Image

from stimuli.heat import density, heat_map


def test_density_is_a_gaussian_weighted_by_time():
    grid = density((600, 300), [(105, 55), (455, 205)], [100, 400], sigma_px=30)
    assert grid.shape == (30, 60)
    assert grid[20, 45] == 1
    assert grid[5, 10] == pytest.approx(0.25)
    assert grid[20, 48] == pytest.approx(np.exp(-0.5))


def test_heat_colours_only_where_gaze_was_and_leaves_the_picture_alone():
    picture = Image.new("L", (800, 400), 255)
    heated = heat_map(picture, [(600, 100)], sigma_px=20)
    rows, columns = np.nonzero((np.asarray(heated) != 255).any(axis=2))
    assert (columns.mean(), rows.mean()) == pytest.approx((600, 100), abs=1.5)
    assert np.ptp(columns) < 120
    assert picture.getextrema() == (255, 255)


@pytest.mark.parametrize(
    ("points", "weights"),
    [([], None), ([(np.nan, 5)], None), ([(5, 5)], [np.nan]), ([(400, 50)], None)],
)
def test_no_gaze_on_the_picture_gives_no_heat(points, weights):
    picture = Image.new("RGB", (200, 100), "grey")
    assert heat_map(picture, points, weights, 20).tobytes() == picture.tobytes()
