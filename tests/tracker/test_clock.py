import random

import pytest

from tracker.clock import ClockMap

STEP_S = 1 / 150


def errors(clock, samples):
    """`samples` are (true time, device time, arrival time)."""
    return [clock.to_host(device_s, arrival_s) - true_s for true_s, device_s, arrival_s in samples]


@pytest.mark.parametrize("drift", [100e-6, -100e-6])
def test_an_hour_of_drift_and_jitter_from_a_distant_origin(drift):
    delay = random.Random(1)
    times = (n / 60 for n in range(60 * 3600))
    samples = ((t, 700_000 + t * (1 + drift), t + delay.expovariate(500)) for t in times)
    assert max(map(abs, errors(ClockMap(), samples)[60:])) < 0.002


@pytest.mark.parametrize("jump_s", [-500, 500, -0.05])
def test_a_jump_is_followed_and_flagged(jump_s):
    clock = ClockMap()
    samples = [
        (n * STEP_S, n * STEP_S + jump_s * (n > 300), n * STEP_S + 0.001) for n in range(600)
    ]
    assert max(map(abs, errors(clock, samples))) < 0.005
    assert clock.jumps == 1


def test_a_backlog_keeps_its_true_times():
    clock = ClockMap()
    times = [n * STEP_S for n in range(900)]
    samples = [(t, t + 9, 4 + t / 1000 if 2 < t < 4 else t) for t in times]
    assert max(map(abs, errors(clock, samples))) < 0.002
    assert clock.jumps == 0


def test_a_clock_that_stood_still_is_aligned_again():
    clock = ClockMap()
    times = [n * STEP_S for n in range(900)]
    found = errors(clock, [(t + 3 * (t > 2), t, t + 3 * (t > 2)) for t in times])
    assert max(map(abs, found[400:])) < 0.002
    assert clock.jumps == 1
