"""How a simulated person searches a grid of images.

Each image gives an impression of fitting the concept: weak from the corner of the eye, and
better once looked at. Impressions are noisy, some targets are poor examples, and some other
images are lookalikes or simply eye-catching. They steer where the eyes go next, how long they
stay, and what is compared at the end. The constants are set so that Hajimirza's classifiers
score on this gaze what they scored on people (`benchmarks/simulator.py`).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from experiment.screens.view import Click, Input, Search
from stimuli.areas import ImageArea
from tracker import Screen
from tracker.acquisition.commands import Look
from tracker.eye import saccade_s
from tracker.screen import Point

_LOOKALIKES = 0.1
_FITS = 0.5
_COVERAGE = {"best": 1.0, "some": 0.7, "all": 1.15}


class Bout(NamedTuple):
    """Some looking, and then perhaps a click or a key."""

    looks: Sequence[Look]
    then: Input | None = None


@dataclass
class _Image:
    area: ImageArea
    catchy: float
    glimpse: float
    impression: float
    visits: int = 0


class Searcher:
    def __init__(self, random: Random, screen: Screen) -> None:
        self._random, self._screen = random, screen
        self._glance_s = random.lognormvariate(math.log(0.21), 0.15)
        self._interest = random.uniform(0.7, 1.0)
        self._guidance = random.uniform(0.9, 1.8)
        self._thoroughness = random.uniform(0.72, 0.97)
        self._comparisons = random.uniform(0.4, 1.1)
        self._tidiness = random.uniform(0, 1)
        self._at: Point = screen.centre

    def search(self, cue: Search, next_px: Point | None) -> Iterator[Bout]:
        """The first bout is the search. Later ones look again, for as long as the page stays."""
        images = [self._perceive(area, cue.concept) for area in cue.areas]
        self._at = self._screen.centre
        share = self._thoroughness * _COVERAGE[cue.goal] * self._random.uniform(0.8, 1.2)
        looks = self._scan(images, round(min(share, 1) * len(images)))
        if cue.goal == "best":
            looks += self._compare(images, self._comparisons)
            chosen = max(images, key=lambda image: (image.visits > 0, image.impression))
            looks += self._visit(chosen)
            yield Bout(looks, Click(*chosen.area.box.centre))
        else:
            yield Bout([*looks, Look(*next_px, 0.35)], Click(*next_px)) if next_px else Bout(looks)
        while True:
            for image in images:  # a second look corrects some mistakes
                image.impression += 0.3 * ((image.area.target or 0) - image.impression)
            unseen = sum(not image.visits for image in images)
            yield Bout(self._scan(images, max(unseen, 1)) + self._compare(images, 1.2))

    def _perceive(self, area: ImageArea, concept: str) -> _Image:
        # These belong to the image, so everybody finds the same ones hard.
        image = Random(f"{concept} {area.item}")
        is_target = image.random() < 0.2 if area.target is None else area.target
        lookalike = image.random() < _LOOKALIKES
        fit = image.gauss(0.9, 0.18) if is_target else image.gauss(0.5 if lookalike else 0.05, 0.1)
        return _Image(
            area,
            catchy=Random(area.item).expovariate(3),
            glimpse=fit + self._random.gauss(0, 0.5),
            impression=fit + self._random.gauss(0, 0.2),
        )

    def _scan(self, images: list[_Image], visits: int) -> list[Look]:
        looks = []
        for _ in range(max(visits, 1)):
            weights = [self._pull(image) for image in images]
            looks += self._visit(self._random.choices(images, weights)[0])
        return looks

    def _pull(self, image: _Image) -> float:
        box = image.area.box
        across, down = ((box.centre[axis] - self._at[axis]) / box.w_px for axis in (0, 1))
        cells = math.hypot(across, down)
        if cells < 0.5:
            return 1e-9
        in_row = self._tidiness * (abs(down) < 0.6)
        if image.visits:
            return 0.04 * math.exp(-cells + 1.5 * image.impression)
        seen = self._guidance * image.glimpse + image.catchy
        return math.exp(-1.3 * cells + in_row + seen * min(1.6 / cells, 1))

    def _compare(self, images: list[_Image], keenness: float) -> list[Look]:
        looks = []
        for image in self._random.sample(images, len(images)):
            if image.visits and image.impression > _FITS and self._random.random() < keenness * 0.6:
                looks += self._visit(image)
        return looks

    def _visit(self, image: _Image) -> list[Look]:
        random, box = self._random, image.area.box
        fits = 1 / (1 + math.exp(-8 * (image.impression - _FITS)))
        longer = self._interest * fits * (0.6 + random.expovariate(2.5)) + 0.25 * image.catchy
        dwell_s = self._glance_s * random.lognormvariate(longer, 0.24)
        image.visits += 1
        fixations = max(round(dwell_s / 0.27), 1)
        looks = []
        for _ in range(fixations):
            x, y = (middle + random.gauss(0, 0.13) * box.w_px for middle in box.centre)
            travel_s = saccade_s(self._screen.angle_deg(self._at, (x, y)))
            looks.append(Look(x, y, travel_s + dwell_s / fixations))
            self._at = x, y
        return looks
