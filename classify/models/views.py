"""Training pages seen in two ways: alone, and compared with the participant's earlier pages."""

from collections.abc import Sequence

import numpy as np

from classify.models.blend import Pair, fit_pair
from classify.models.history import ROWS, compare_in_turn
from classify.page import Floats, Ints

_FEWEST_COMPARED = 12
_ENOUGH_ROWS = 6000
_MOST_SHUFFLES = 3
_LEAST_SCALE = 0.1


class Views:
    """Pages are scored in the order in which they were seen, but fitted in shuffled orders.

    That leaves nothing to learn from how many pages came before, and gives more examples.
    """

    def __init__(self, rows: Floats, participants: Sequence[str]) -> None:
        people = np.unique(participants, return_inverse=True)[1]
        self._rows = rows
        self._people = [np.flatnonzero(people == person) for person in range(people.max() + 1)]
        self.later = np.ones(len(rows), bool)
        self.later[[pages[0] for pages in self._people]] = False
        steps = np.abs(np.concatenate([np.diff(rows[pages], axis=0) for pages in self._people]))
        typical = np.median(steps, axis=0) if len(steps) else np.zeros(rows.shape[1])
        self.scales = (2 * typical + _LEAST_SCALE).round(5)
        """Of each feature's change between one participant's pages."""
        self._as_seen = self._compare(None)
        shuffles = min(max(_ENOUGH_ROWS // len(rows), 1), _MOST_SHUFFLES)
        self._shuffled = [self._compare(np.random.default_rng(seed)) for seed in range(shuffles)]

    def fit(self, pages: Ints, answers: Floats) -> tuple[Pair, Pair | None]:
        later = self.later[pages]
        alone = fit_pair(self._rows[pages], answers)
        lacks_a_class = (answers[later].any(axis=0) != answers.any(axis=0)).any()
        if later.sum() < _FEWEST_COMPARED or lacks_a_class:
            return alone, None
        copies = len(self._shuffled)
        rows = np.concatenate([compared[pages[later]] for compared in self._shuffled])
        return alone, fit_pair(rows, np.tile(answers[later], (copies, 1)), copies)

    def scores(self, alone: Pair, compared: Pair | None, pages: Ints) -> Floats:
        """By page, model and output. Where there is nothing to compare, `alone` counts twice."""
        scores = np.tile(alone.scores(self._rows[pages]), (1, 2, 1))
        later = self.later[pages]
        if compared and later.any():
            scores[later, 2:] = compared.scores(self._as_seen[pages[later]])
        return scores

    def _compare(self, random: np.random.Generator | None) -> Floats:
        compared = np.zeros((len(self._rows), self._rows.shape[1] * (ROWS + 1)))
        for pages in self._people:
            order = np.concatenate([pages[:1], random.permutation(pages[1:])]) if random else pages
            compared[order[1:]] = compare_in_turn(self._rows[order], self.scales)
        return compared
