"""How a simulated person reads, skims, scans and proofreads, and what they remember afterwards.

The eyes step through the text in letters, with the usual figures for ordinary reading: about
eight letters a saccade, 230 ms a fixation, and one saccade in ten going back. The other styles
shift those figures. Each person has their own pace and their own idea of each style, and each
page its own mood, so the styles overlap. None of this was fitted to people.
"""

import math
from bisect import bisect_right
from itertools import accumulate
from random import Random
from typing import NamedTuple

from experiment.screens.view import Read, Recall
from tracker import Screen
from tracker.acquisition.commands import Look
from tracker.eye import saccade_s
from tracker.screen import Point


class _Style(NamedTuple):
    stride: float
    """Letters in a forward saccade."""
    fixation_s: float
    regress: float
    leap: float
    """The chance, at each fixation, of jumping on to a later line."""
    depth: float
    """How much of what is seen is taken in."""


_STYLES = {
    "reading": _Style(8.5, 0.225, 0.11, 0.001, 1.0),
    "skimming": _Style(13, 0.2, 0.06, 0.02, 0.85),
    "scanning": _Style(14, 0.185, 0.1, 0.05, 0.55),
    "proofreading": _Style(7, 0.245, 0.16, 0.001, 0.65),
}
_SPAN = 12  # letters taken in at one fixation


class Reader:
    def __init__(self, random: Random, screen: Screen) -> None:
        self._random, self._screen = random, screen
        pace = self._vary(_Style(1, 1, 1, 1, 1), 1.2)
        self._styles = {
            name: self._vary(_Style(*(a * b for a, b in zip(style, pace, strict=True))), 0.8)
            for name, style in _STYLES.items()
        }
        self._confidence = random.gauss(0, 0.4)
        self._grasp = 0.0
        self._errors_seen = 0
        self._at: Point = screen.centre

    def read(self, cue: Read) -> list[Look]:
        random, words = self._random, cue.words
        attention = random.betavariate(5, 2)
        style = self._vary(self._styles[cue.condition], 0.6)
        starts = [0, *accumulate(len(word.text) + 1 for word in words)]
        marked = set(cue.marked)
        if cue.condition == "scanning" and not marked:
            marked = {random.randrange(len(words))}
        letters_per_line = starts[-1] / words[-1].line
        looks: list[Look] = []
        seen: set[int] = set()
        letter, spent_s, end = 2.0, 0.0, float(starts[-1])
        self._at, self._errors_seen = words[0].box.centre, 0
        while spent_s < cue.limit_s:
            if letter >= end:
                if cue.condition != "scanning" or not marked:
                    break
                letter, style = 2.0, style._replace(leap=style.leap / 2)  # missed it: once more
            index = bisect_right(starts, letter) - 1
            near = range(index, min(bisect_right(starts, letter + _SPAN * 0.7), len(words)))
            seen.update(near)
            # An attentive reader slows down for long words; a wandering mind just slows down.
            effort = 0.04 * attention * (len(words[index].text) - 5) + 0.3 * (0.7 - attention)
            dwell_s = style.fixation_s * random.lognormvariate(effort, 0.3)
            step = max(random.gammavariate(5, style.stride / 5), 2)
            if random.random() < style.regress * (0.4 + 0.85 * attention):
                step = -random.gammavariate(2, 4.5)
            elif random.random() < style.leap:
                step = letters_per_line * random.uniform(0.3, 1.6)
            if (hit := marked.intersection(near)) and random.random() < 0.35 + 0.5 * attention:
                dwell_s, step = dwell_s * 1.8, -random.uniform(2, 10)
                if cue.condition == "scanning":  # found: read around it, and stop
                    marked, style = set(), self._styles["reading"]._replace(depth=style.depth)
                    step, end = -30, min(letter + random.uniform(30, 150), end)
                else:
                    marked -= hit
                    self._errors_seen += len(hit)
            box = words[index].box
            along = (letter - starts[index]) / len(words[index].text)
            at = box.x_px + along * box.w_px, box.centre[1] + random.gauss(0, 0.07) * box.h_px
            if self._at[0] - at[0] > self._screen.width_px / 2 and random.random() < 0.5:
                short = at[0] + random.uniform(0.03, 0.09) * self._screen.width_px, at[1]
                looks.append(self._look(short, 0.13))  # a return sweep falls short
                spent_s += looks[-1].duration_s
            looks.append(self._look(at, dwell_s))
            spent_s += looks[-1].duration_s
            letter = max(letter + step, 0)
        self._grasp = min(len(seen) / len(words) * style.depth * (0.35 + 0.8 * attention), 1)
        return looks

    def answer(self, cue: Recall) -> str:
        """The button to press, about the passage that was read last."""
        random = self._random
        if cue.about == "errors":
            return str(min(self._errors_seen, 9))
        if cue.about == "rating":
            grade = 1 + 4 * self._grasp + self._confidence + random.gauss(0, 0.5)
            return str(min(max(round(grade), 1), 5))
        if random.random() < self._grasp:
            return str(cue.right)
        return str(random.randint(1, 4)) if random.random() < 0.35 else "5"

    def _look(self, at: Point, dwell_s: float) -> Look:
        travel_s = saccade_s(self._screen.angle_deg(self._at, at))
        self._at = at
        return Look(*at, travel_s + dwell_s)

    def _vary(self, style: _Style, amount: float) -> _Style:
        spreads = _Style(0.14, 0.08, 0.3, 0.6, 0.08)
        pairs = zip(style, spreads, strict=True)
        return _Style(*(v * math.exp(self._random.gauss(0, s * amount)) for v, s in pairs))
