"""Who has rated what, their scores, and which pairs come next."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from experiment.pairs.files import Rating

ROUND_PAIRS = 28
HOLD_S = 15 * 60
"""A round's pairs are kept from others until its rater has been away this long."""
FULL_POINTS = 5
POINTS_PER_GRADE = 2
POINTS_WHEN_FIRST = 3
Pair = tuple[int, int]
"""Places in the sample, the lower first."""


@dataclass
class _Round:
    pairs: list[Pair]
    seen_s: float = 0


class Tally:
    """All but the rounds under way follows from the ratings, so a restart loses nothing."""

    def __init__(self, items: Sequence[str]) -> None:
        self._places = {item: place for place, item in enumerate(items)}
        self._pairs = np.triu_indices(len(items))  # an image is also compared with itself
        self._rounds: dict[str, _Round] = {}
        self._random = np.random.default_rng()
        self.recount([])

    def recount(self, ratings: Iterable[Rating]) -> None:
        self.ratings: list[Rating] = []
        self.given: Counter[str] = Counter()
        self.points: defaultdict[str, float] = defaultdict(float)
        self._counts = np.zeros((len(self._places),) * 2, np.int32)
        self._rated: defaultdict[str, set[Pair]] = defaultdict(set)
        self._sums: dict[tuple[frozenset[str], str | None], tuple[int, int, int]] = {}
        """Count and sums of grades for a pair of concepts: one rater's, or everybody's (None)."""
        for rating in ratings:
            self.add(rating)

    def add(self, rating: Rating) -> None:
        self.ratings.append(rating)
        self.given[rating.rater] += 1
        self._score(rating)
        if pair := self._pair(rating):
            self._counts[pair] += 1
            self._rated[rating.rater].add(pair)

    def repeats(self, rating: Rating) -> bool:
        return self._pair(rating) in self._rated[rating.rater]

    def coverage(self) -> dict[str, int]:
        counts = self._counts[self._pairs]
        return {"pairs": len(counts), "rated": int(np.count_nonzero(counts))}

    def pairs_left(self, rater: str) -> int:
        return len(self._pairs[0]) - len(self._rated[rater])

    def place(self, rater: str) -> dict[str, int]:
        """Where their next pair stands. A round is short if they have too few pairs left."""
        rounds, done = divmod(self.given[rater], ROUND_PAIRS)
        pairs = min(ROUND_PAIRS, done + self.pairs_left(rater))
        return {"round": rounds + 1, "done": done, "round_pairs": pairs}

    def complete_rounds(self, rater: str) -> int:
        rounds, done = divmod(self.given[rater], ROUND_PAIRS)
        return rounds + bool(done and self._rated[rater] and not self.pairs_left(rater))

    def next_pair(self, rater: str, new_round: bool) -> Pair | None:
        """None between rounds, unless a `new_round` is asked for."""
        done = self.given[rater] % ROUND_PAIRS
        held = self._rounds.pop(rater, _Round([])).pairs
        pairs = [pair for pair in held if pair not in self._rated[rater]][: ROUND_PAIRS - done]
        if not (done or new_round or len(pairs) == len(held) > 0) and self.given[rater]:
            return None
        pairs = pairs or self._least_rated(rater, ROUND_PAIRS - done)
        self._rounds[rater] = _Round(pairs, time.perf_counter())
        return pairs[0] if pairs else None

    def _least_rated(self, rater: str, how_many: int) -> list[Pair]:
        """Ties fall at random. Pairs in others' rounds are taken only if nothing else is left."""
        since_s = time.perf_counter() - HOLD_S
        self._rounds = {who: one for who, one in self._rounds.items() if one.seen_s > since_s}
        ranks = self._counts + self._random.random(self._counts.shape)
        for other in self._rounds.values():
            for pair in other.pairs:
                ranks[pair] += len(self.ratings) + 1
        for pair in self._rated[rater]:
            ranks[pair] = np.inf
        ranks = ranks[self._pairs]
        best = np.argsort(ranks)[:how_many]  # so that a round left unfinished helps most
        best = best[np.isfinite(ranks[best])]
        return [(int(self._pairs[0][index]), int(self._pairs[1][index])) for index in best]

    def _pair(self, rating: Rating) -> Pair | None:
        a, b = self._places.get(rating.item_a), self._places.get(rating.item_b)
        return None if a is None or b is None else (min(a, b), max(a, b))

    def _score(self, rating: Rating) -> None:
        """Against what the others had said of these two concepts until then."""
        concepts = frozenset((rating.concept_a, rating.concept_b))
        keys = [(concepts, None), (concepts, rating.rater)]
        before = [self._sums.get(key, (0, 0, 0)) for key in keys]
        count, *sums = (everybody - own for everybody, own in zip(*before, strict=True))
        for grade, total in zip((rating.main, rating.background), sums, strict=True):
            self.points[rating.rater] += (
                max(0, FULL_POINTS - POINTS_PER_GRADE * abs(grade - total / count))
                if count
                else POINTS_WHEN_FIRST
            )
        for key, (n, main, background) in zip(keys, before, strict=True):
            self._sums[key] = (n + 1, main + rating.main, background + rating.background)
