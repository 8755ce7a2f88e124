"""Tries what gazelab assumes of every tracker, and then what its driver assumes of this kind."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import isfinite, isnan
from statistics import median
from time import perf_counter
from typing import Any

from tracker.clock import MAX_EARLY_S, MAX_LATENCY_S
from tracker.devices.base import Answer, Driver
from tracker.samples import NO_COUNTER, Reading

LISTEN_S = 3.0
PERSONAL_FIELD = re.compile(r"USER|C[XYS]|KBS?|(DIAL|GSR|HR|TTL|IBI).*|.*(?i:serial|marker).*")
"""Markers, the pointer, keys and the body's signals have no place in a report."""
NUMBER = re.compile(r"\s*[-+]?(\d*[.,]?\d+(e[-+]?\d+)?|nan|inf)\s*", re.IGNORECASE)
_NOBODY = "no eyes were seen; seat somebody and try again"


def examine(driver: Driver) -> dict[str, Any]:
    """The answers, the readings and the raw traffic, ready for JSON and for strangers' eyes."""
    readings: list[Reading] = []
    arrivals_s: list[float] = []
    answers: list[Answer] = []
    malformed, end_s = 0, perf_counter() + LISTEN_S
    try:
        while perf_counter() < end_s:
            for item in driver.read(0.05):
                if isinstance(item, Reading):
                    readings.append(item)
                    arrivals_s.append(perf_counter())
                else:
                    malformed += item.kind == "malformed"
        answers += general_answers(readings, arrivals_s, malformed)
        answers += driver.examine()
    except Exception as error:  # its text may name a computer or a file
        answers.append(Answer("The tracker lasts through the checks", False, type(error).__name__))
    return {
        "answers": answers,
        "readings": [_plain(reading) for reading in readings],
        "traffic": list(driver.traffic()),
    }


def general_answers(
    readings: Sequence[Reading], arrivals_s: Sequence[float], malformed: int
) -> Iterator[Answer]:
    yield Answer("Samples arrive", len(readings) > 2, f"{len(readings)} in {LISTEN_S:g} s")
    yield Answer("Every message is understood", not malformed, f"{malformed} malformed")
    if len(readings) > 2:
        yield from _times(readings, arrivals_s)
        yield from _eyes(readings)


def _times(readings: Sequence[Reading], arrivals_s: Sequence[float]) -> Iterator[Answer]:
    counters = [reading.counter for reading in readings if reading.counter != NO_COUNTER]
    skips = sum(b - a != 1 for a, b in pairwise(counters))
    found = f"{skips} of {len(counters) - 1} steps differ" if counters else "it has none"
    yield Answer("The counter goes up by one", not skips if counters else None, found)

    timed = [(r.device_s, at) for r, at in zip(readings, arrivals_s, strict=True)]
    timed = [pair for pair in timed if isfinite(pair[0])]
    assumption = "The tracker's clock runs forwards, in seconds"
    if len(timed) < 4 or timed[-1][1] - timed[0][1] < LISTEN_S / 3:
        yield Answer(assumption, None, "it gave too few times")
    else:
        # The quickest sample of each half, so that a backlog or a stall does not count.
        halves = timed[: len(timed) // 2], timed[len(timed) // 2 :]
        first_s, last_s = (min(at - device_s for device_s, at in half) for half in halves)
        backwards = sum(b[0] < a[0] for a, b in pairwise(timed))
        found = f"{abs(last_s - first_s) * 1000:.1f} ms off ours, with {backwards} steps back"
        yield Answer(assumption, abs(last_s - first_s) < 0.1 and not backwards, found)

    ages_s = [at - r.host_s for r, at in zip(readings, arrivals_s, strict=True)]
    assumption = "Its stamps are on this computer's clock"
    if ages_s := [age_s for age_s in ages_s if not isnan(age_s)]:
        true = -MAX_EARLY_S <= min(ages_s) <= MAX_LATENCY_S
        found = f"samples are {min(ages_s) * 1000:.1f} ms old at the least"
        yield Answer(assumption, true, found if true else "its own clock is aligned instead")
    else:
        yield Answer(assumption, None, "it gives none, so its own clock is aligned")


def _eyes(readings: Sequence[Reading]) -> Iterator[Answer]:
    seen = [reading for reading in readings if not isnan(reading.x)]

    def usually(assumption: str, values: list[float], low: float, high: float) -> Answer:
        if not (values := [value for value in values if not isnan(value)]):
            return Answer(assumption, None, "it does not say" if seen else _NOBODY)
        return Answer(assumption, low <= median(values) <= high, f"{median(values):.3g} usually")

    offsets = [max(abs(r.x - 0.5), abs(r.y - 0.5)) for r in seen]
    yield usually("Gaze lies within a screen's size of the centre", offsets, 0, 1)
    pupils_mm = [size for r in readings for size in (r.left_pupil_mm, r.right_pupil_mm)]
    yield usually("Pupils are in millimetres", pupils_mm, 1, 10)
    yield usually("Distance is in millimetres", [r.eye_distance_mm for r in readings], 250, 2000)
    apart = [r.right_place_x - r.left_place_x for r in readings]
    yield usually("The left eye is on the left of its view, as in a mirror", apart, 0, 1)


def _plain(reading: Reading) -> dict[str, Any]:
    numbers = reading._asdict()
    fields = {
        name: text
        for name, text in numbers.pop("fields").items()
        if NUMBER.fullmatch(str(text)) and not PERSONAL_FIELD.fullmatch(name)
    }
    plain = {name: float(value) for name, value in numbers.items() if isfinite(value)}
    return plain | {"counter": int(reading.counter), "fields": fields}
