import math

import pytest

from tracker import Screen
from tracker.validation import combine, measure

SCREEN = Screen(1000, 500, width_mm=500, height_mm=250, distance_mm=500)
LOST = (math.nan, math.nan)


def test_angles_are_exact_far_from_the_centre():
    assert SCREEN.angle_deg((500, 250), (1500, 250)) == pytest.approx(45)


def test_accuracy_precision_and_loss_worked_out_on_paper():
    # 1000 px away, 10 px is 0.573 degrees and 20 px is 1.146.
    points = [(515, 250), (525, 250), (515, 250), LOST, (525, 250)]
    quality = measure(points, (500, 250), SCREEN)
    assert quality.accuracy_deg == pytest.approx(1.146, abs=0.001)
    assert quality.precision_deg == pytest.approx(0.573, abs=0.001)
    assert quality.loss == pytest.approx(0.2)


@pytest.mark.parametrize("points", [[], [LOST] * 30])
def test_no_gaze_is_never_zero_degrees(points):
    quality = combine([measure(points, (500, 250), SCREEN)])
    assert (quality.accuracy_deg, quality.precision_deg, quality.loss) == (None, None, 1)
