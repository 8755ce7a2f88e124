import random
from itertools import groupby

import pytest

from tracker.clock import ClockMap
from tracker.samples import BY_ARRIVAL, BY_DEVICE_CLOCK, BY_HOST_STAMP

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


def test_a_backlog_of_many_seconds_keeps_its_true_times():
    clock = ClockMap()
    times = [n * STEP_S for n in range(6000)]
    samples = [(t, t + 9, max(t, 32 + t / 1000) if t > 2 else t) for t in times]
    assert max(map(abs, errors(clock, samples))) < 0.001
    assert (clock.jumps, clock.run) == (0, 1)


def test_arrival_takes_over_while_the_clock_stands_still():
    clock, found, ways = ClockMap(), [], []
    for t in (n * STEP_S for n in range(1500)):
        found.append(clock.to_host(t if t < 2 else max(2, t - 3), t + 0.001) - t)
        ways.append(clock.timed_by)
    assert max(map(abs, found)) < 0.06 and sum(abs(error) > 0.002 for error in found) < 10
    assert [way for way, _ in groupby(ways)] == [BY_DEVICE_CLOCK, BY_ARRIVAL, BY_DEVICE_CLOCK]


def test_stamps_that_come_in_pairs_or_packets_are_no_stopped_clock():
    clock = ClockMap()
    for n in range(4000):  # as an EyeLink at 2000 Hz, with a stall inside one pair
        clock.to_host(n // 2 / 1000, max(n / 2000, 1.5) if n > 1000 else n / 2000)
    for n in range(600):
        clock.to_host(2 + n // 30 * 0.2, 2 + n // 30 * 0.2)
    assert clock.run == 1


def test_stamps_on_our_clock_are_kept_through_a_backlog_and_a_restart_of_the_devices_own():
    clock = ClockMap()
    for t in (100 + n * STEP_S for n in range(3000)):
        arrival_s = max(t + 0.04, 117 + t / 1e4) if t > 102 else t + 0.04
        assert clock.to_host(t - (119 if t > 119 else 50), arrival_s, t) == t
    assert (clock.timed_by, clock.jumps) == (BY_HOST_STAMP, 1)


@pytest.mark.parametrize(
    "stamp",
    [
        lambda t: t + 0.05,
        lambda t: t - 3,
        lambda t: t / 1e11,
        lambda t: min(t, 2),
        lambda t: t - 0.3 * (t > 2),
        lambda t: t + 500 * (t > 2),
    ],
    ids=["ahead", "far behind", "wrong frequency", "stopping", "stepping back", "leaping"],
)
def test_stamps_that_cannot_be_true_are_not_believed(stamp):
    clock = ClockMap()
    for t in (1 + n * STEP_S for n in range(1500)):
        assert clock.to_host(t + 9, t + 0.001, stamp(t)) == pytest.approx(t, abs=0.008)
    assert clock.timed_by == BY_DEVICE_CLOCK
