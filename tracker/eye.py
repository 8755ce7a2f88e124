"""A simulated pair of eyes, as a remote tracker would measure them."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from tracker.acquisition.commands import Look
from tracker.samples import Reading
from tracker.screen import ASSUMED_DISTANCE_MM, Screen

_LID_S = 0.03  # how long a closing or opening lid drags the measured gaze downwards


@dataclass(frozen=True)
class Traits:
    """How one person and their tracker differ from the next."""

    rate_hz: float
    noise_deg: float
    """Standard deviation of each eye's measurement, per axis."""
    offset_deg: float
    """The error that calibration leaves."""
    drift_deg_per_min: float
    blinks_per_min: float
    dropout: float
    """The share of samples in which one eye is lost."""
    pupil_mm: float

    @classmethod
    def draw(cls, random: Random) -> "Traits":
        return cls(
            rate_hz=random.choice([60, 150]),
            noise_deg=random.uniform(0.08, 0.25),
            offset_deg=random.uniform(0.2, 0.65),
            drift_deg_per_min=random.uniform(0.01, 0.06),
            blinks_per_min=random.uniform(5, 18),
            dropout=random.uniform(0.002, 0.02),
            pupil_mm=random.uniform(3, 5),
        )


def saccade_s(amplitude_deg: float) -> float:
    """The main sequence: 21 ms, and 2.2 ms for each degree."""
    return 0.021 + 0.0022 * amplitude_deg


class Eye:
    """Looks around freely until it is given looks to follow. Points are complex, in pixels."""

    def __init__(self, screen: Screen, traits: Traits, random: Random, start_s: float) -> None:
        self.next_s = start_s
        self._screen, self._traits, self._random = screen, traits, random
        self._px_per_deg = screen.px_per_deg
        self._start_s = start_s
        self._counter = self._fixation = 0
        self._looks: deque[Look] = deque()
        self._free = True
        self._position = self._from = self._to = complex(*screen.centre)
        self._leave_s = self._land_s = self._next_look_s = start_s
        self._blink_s = self._blink_end_s = start_s
        self._pupil_mm = self._pupil_goal_mm = traits.pupil_mm
        self._plan_blink()
        self.recalibrate()

    def follow(self, looks: Sequence[Look], start_s: float) -> None:
        self._looks, self._next_look_s, self._free = deque(looks), start_s, False

    def recalibrate(self) -> None:
        self._error = self._somewhere(self._traits.offset_deg)
        self._drift = self._somewhere(self._traits.drift_deg_per_min / 60 / self._traits.rate_hz)

    def step(self) -> Reading:
        """The reading at `next_s`."""
        t_s = self.next_s
        self._counter += 1
        self.next_s = self._start_s + self._counter / self._traits.rate_hz
        self._move(t_s)
        self._error += self._drift
        if t_s > self._blink_end_s:
            self._plan_blink()
        lid_s = min(t_s - self._blink_s, self._blink_end_s - t_s)
        if lid_s > _LID_S:
            return Reading(t_s - self._start_s, self._counter)
        lid = 2j * self._px_per_deg * max(lid_s, 0) / _LID_S
        return self._measure(t_s, self._position + self._error + lid)

    def _move(self, t_s: float) -> None:
        while t_s >= self._next_look_s and (self._looks or self._free):
            look = self._looks.popleft() if self._looks else self._wander()
            self._from, self._to = self._position, complex(look.x_px, look.y_px)
            self._leave_s = self._next_look_s
            self._land_s = self._leave_s + saccade_s(abs(self._to - self._from) / self._px_per_deg)
            self._next_look_s += look.duration_s
            self._pupil_goal_mm = self._traits.pupil_mm + look.dilation_mm
            self._fixation += 1
        if t_s < self._land_s:
            part = (t_s - self._leave_s) / (self._land_s - self._leave_s)
            least_jerk = part**3 * (10 - 15 * part + 6 * part**2)
            self._position = self._from + (self._to - self._from) * least_jerk
        else:  # a fixating eye wanders a little, and is pulled back
            step_s = 1 / self._traits.rate_hz
            self._from = self._to + (self._from - self._to) * (1 - 3 * step_s)
            if t_s - step_s < self._land_s:
                self._from = self._to
            self._position = self._from = self._from + self._jitter(0.15 * math.sqrt(step_s))

    def _measure(self, t_s: float, gaze: complex) -> Reading:
        traits, random = self._traits, self._random
        left, right = gaze + self._jitter(traits.noise_deg), gaze + self._jitter(traits.noise_deg)
        step_s = 1 / traits.rate_hz
        self._pupil_mm += (self._pupil_goal_mm - self._pupil_mm) * step_s + random.gauss(
            0, step_s / 2
        )
        left_pupil_mm = right_pupil_mm = self._pupil_mm
        both = (left + right) / 2
        if (chance := random.random()) < traits.dropout / 2:
            both, left, left_pupil_mm = right, complex(math.nan, math.nan), math.nan
        elif chance < traits.dropout:
            both, right, right_pupil_mm = left, complex(math.nan, math.nan), math.nan
        width, height = self._screen.width_px, self._screen.height_px
        return Reading(
            t_s - self._start_s,
            self._counter,
            both.real / width,
            both.imag / height,
            left.real / width,
            left.imag / height,
            right.real / width,
            right.imag / height,
            left_pupil_mm,
            right_pupil_mm,
            eye_distance_mm=self._screen.distance_mm or ASSUMED_DISTANCE_MM,
            device_fixation=self._fixation if t_s >= self._land_s else math.nan,
        )

    def _wander(self) -> Look:
        x, y = self._screen.to_px((self._random.betavariate(3, 3), self._random.betavariate(3, 3)))
        return Look(x, y, 0.1 + self._random.gammavariate(3, 0.07))

    def _plan_blink(self) -> None:
        rate = self._traits.blinks_per_min / 60
        self._blink_s = self._blink_end_s + (self._random.expovariate(rate) if rate else 1e12)
        self._blink_end_s = self._blink_s + self._random.uniform(0.12, 0.32)

    def _jitter(self, spread_deg: float) -> complex:
        spread_px = spread_deg * self._px_per_deg
        return complex(self._random.gauss(0, spread_px), self._random.gauss(0, spread_px))

    def _somewhere(self, distance_deg: float) -> complex:
        angle = self._random.uniform(0, math.tau)
        return distance_deg * self._px_per_deg * complex(math.cos(angle), math.sin(angle))
