"""How a simulated person looks at one picture, and what they then say of it.

Free viewing lingers on what catches the eye. A search hurries from thing to thing until it finds
its object. Judging the halves swings from side to side, and choosing a point settles on it. A
picture that is liked is looked at for longer and more widely, with a wider pupil. The directions
are plausible, but the sizes are made up, so scores on this gaze say nothing about people.
"""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from experiment.participant.search import Bout
from experiment.screens.view import Behold, Click, Rate
from tracker import Screen
from tracker.acquisition.commands import Look
from tracker.eye import saccade_s
from tracker.screen import Point


class _Spot(NamedTuple):
    at: Point
    pull: float
    concept: str | None


class _Manner(NamedTuple):
    fixation_s: float
    dilation_mm: float


_MANNERS = {
    "free_viewing": _Manner(0.29, 0.0),
    "object_search": _Manner(0.19, 0.3),
    "saliency_search": _Manner(0.23, 0.18),
    "explicit_judgement": _Manner(0.31, 0.12),
}
_FOLLOWS_LIKING = {"brand_experience": 0.3, "understanding": 0.3, "memory": 0.1, "originality": 0.5}
_USUALLY_FOLLOWS = 0.85


class Viewer:
    def __init__(self, seed: int, random: Random, screen: Screen) -> None:
        person = Random(f"viewer {seed}")
        self._seed, self._random, self._screen = seed, random, screen
        self._pace = person.lognormvariate(0, 0.12)
        self._generosity = person.gauss(0, 0.3)
        self._at: Point = screen.centre
        self._found = False

    def behold(self, cue: Behold) -> Iterator[Bout]:
        random, spots, manner = self._random, self._spots(cue), _MANNERS[cue.task]
        self._at, self._found = cue.box.centre, False
        pace = self._pace * random.lognormvariate(0, 0.12)
        seen: list[_Spot] = []
        while True:
            looks = []
            for _ in range(12):
                spot = random.choices(spots, [self._pull(cue, one, seen) for one in spots])[0]
                seen.append(spot)
                looks.append(self._look(cue, spot, manner.fixation_s * pace, manner.dilation_mm))
                if len(seen) <= 8 and cue.sought and spot.concept == cue.sought:
                    self._found = True
            yield Bout(looks)

    def judge(self, cue: Behold) -> str | Click:
        random = self._random
        if cue.task == "object_search":
            return "present" if random.random() < (0.97 if self._found else 0.1) else "absent"
        best = max(self._spots(cue), key=lambda spot: spot.pull * random.lognormvariate(0, 0.3))
        if cue.task == "saliency_search":
            return "left" if best.at[0] < cue.box.centre[0] else "right"
        return Click(*map(round, best.at))

    def rate(self, cue: Rate) -> Bout:
        """Sets the topmost scale that is not set yet."""
        random, picture = self._random, cue.picture
        liking = Random(f"liking {picture.name}").gauss(0, 0.6) + self._generosity
        liking += Random(f"{self._seed} {picture.name}").gauss(0, 0.7)
        keen = math.tanh(liking + random.gauss(0, 0.5))
        count = random.randint(1, 3) * (random.random() < 0.3 + 0.2 * keen)
        if not cue.begun:
            count, self._at = (
                round(random.lognormvariate(2.4 + 0.4 * keen, 0.3)),
                picture.box.centre,
            )
        spots = self._spots(picture)
        chosen = random.choices(spots, [spot.pull ** (1 - 0.6 * keen) for spot in spots], k=count)
        fixation_s = 0.26 * self._pace * (1 + 0.12 * keen)
        looks = [self._look(picture, spot, fixation_s, 0.15 + 0.2 * keen) for spot in chosen]

        name, ((no_px, y_px), (yes_px, _)) = next(iter(cue.unset.items()))
        follows = _FOLLOWS_LIKING.get(name, _USUALLY_FOLLOWS)
        feeling = follows * liking + random.gauss(0, math.sqrt(1 - follows**2))
        x_px = no_px + (yes_px - no_px) * (0.5 + max(-0.5, min(0.4 * feeling, 0.5)))
        middle_px, half_px = (no_px + yes_px) / 2, abs(yes_px - no_px) / 2
        looks += [Look(middle_px + part * half_px, y_px, 0.25) for part in (-0.5, 0, 0.5)]
        self._at = x_px, y_px
        return Bout([*looks, Look(*self._at, 0.6)], Click(*self._at))

    def _spots(self, cue: Behold) -> list[_Spot]:
        """They belong to the picture. In a lab's own, they are made up."""
        random, box = Random(cue.name), cue.box
        places: list[tuple[float, float, float, str | None]] = [
            (thing.x, thing.y, thing.size, thing.concept) for thing in cue.things
        ] or [
            (random.betavariate(2, 2), random.betavariate(2, 2), random.uniform(0.1, 0.25), concept)
            for concept in (cue.sought if cue.present else None, *[None] * 6)
        ]
        return [
            _Spot(
                (box.x_px + x * (box.w_px - 1), box.y_px + y * (box.h_px - 1)),
                size**2 * random.lognormvariate(0, 0.4),
                concept,
            )
            for x, y, size, concept in places
        ]

    def _pull(self, cue: Behold, spot: _Spot, seen: list[_Spot]) -> float:
        near = math.exp(-2.5 * math.dist(spot.at, self._at) / cue.box.w_px)
        fresh = 0.2 if spot in seen else 1
        if cue.task == "object_search":
            return (30 if self._found else 4) if spot.concept == cue.sought else near * fresh
        if cue.task == "saliency_search":
            middle_px = cue.box.centre[0]
            crosses = (spot.at[0] < middle_px) != (self._at[0] < middle_px)
            return spot.pull * (4 if crosses else 1)
        if cue.task == "explicit_judgement":
            return spot.pull ** min(1 + len(seen), 6)
        return spot.pull * near * fresh

    def _look(self, cue: Behold, spot: _Spot, usual_s: float, dilation_mm: float) -> Look:
        x_px, y_px = (part + self._random.gauss(0, 0.02 * cue.box.h_px) for part in spot.at)
        travel_s = saccade_s(self._screen.angle_deg(self._at, (x_px, y_px)))
        self._at = x_px, y_px
        dwell_s = usual_s * self._random.lognormvariate(0, 0.3)
        return Look(x_px, y_px, travel_s + dwell_s, dilation_mm)
