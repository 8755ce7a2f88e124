"""Training pages seen in two ways: alone, and compared with the participant's earlier pages."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from classify.models.blend import MEMBERS, Panel, fit_panel
from classify.models.examples import Example, Task
from classify.models.history import ROWS, compare_in_turn
from classify.page import Floats, Ints

_FEWEST_COMPARED, _MOST_COMPARED = 12, 4000
_ENOUGH_ROWS = 6000
_MOST_SHUFFLES = 3
_LEAST_SCALE = 0.1


def page_orders(pages: Sequence[Example], task: Task) -> list[Ints]:
    """Each participant's pages as they were seen, unless most had the classes in one order.

    Then the blocks of each class are shuffled, or a model would learn that order.
    """
    people = np.unique([page.participant for page in pages], return_inverse=True)[1]
    orders = [np.flatnonzero(people == person) for person in range(people.max() + 1)]
    if not task.outcome.classes:
        return orders
    classes = np.full(len(pages), -1)
    classes[task.known] = task.answers.argmax(axis=1)
    blocks = [np.split(order, np.flatnonzero(np.diff(classes[order])) + 1) for order in orders]
    courses = Counter(tuple(classes[b[0]] for b in own if classes[b[0]] >= 0) for own in blocks)
    if 2 * max(courses.values()) <= len(orders) or len(orders) == 1:
        return orders
    random = np.random.default_rng(0)
    return [np.concatenate([own[at] for at in random.permutation(len(own))]) for own in blocks]


class Views:
    """Pages are scored in the order in which they were seen, but fitted in shuffled orders.

    That leaves nothing to learn from how many pages came before, and gives more examples.
    """

    def __init__(self, rows: Floats, orders: Sequence[Ints]) -> None:
        self._rows = rows
        self._people = orders
        self._person = np.empty(len(rows), np.intp)
        for person, pages in enumerate(orders):
            self._person[pages] = person
        self.later = np.ones(len(rows), bool)
        self.later[[pages[0] for pages in self._people]] = False
        steps = np.abs(np.concatenate([np.diff(rows[pages], axis=0) for pages in self._people]))
        typical = np.median(steps, axis=0) if len(steps) else np.zeros(rows.shape[1])
        self.scales = (2 * typical + _LEAST_SCALE).round(5)
        """Of each feature's change between one participant's pages."""
        self._as_seen = self._compare(None)
        shuffles = min(max(_ENOUGH_ROWS // len(rows), 1), _MOST_SHUFFLES)
        self._shuffled = [self._compare(np.random.default_rng(seed)) for seed in range(shuffles)]

    def fit(self, pages: Ints, answers: Floats) -> tuple[Panel, Panel | None]:
        later = np.flatnonzero(self.later[pages])
        later = np.sort(np.random.default_rng(0).permutation(later)[:_MOST_COMPARED])
        alone = fit_panel(self._rows[pages], answers, self._person[pages])
        lacks_a_class = (answers[later].any(axis=0) != answers.any(axis=0)).any()
        if len(later) < _FEWEST_COMPARED or lacks_a_class:
            return alone, None
        copies = len(self._shuffled)
        rows = np.concatenate([compared[pages[later]] for compared in self._shuffled])
        return alone, fit_panel(
            rows.astype(float), np.tile(answers[later], (copies, 1)), None, copies
        )

    def scores(self, alone: Panel, compared: Panel | None, pages: Ints) -> Floats:
        """By page, model and output. Where there is nothing to compare, `alone` counts twice."""
        scores = np.tile(alone.scores(self._rows[pages]), (1, 2, 1))
        later = self.later[pages]
        if compared and later.any():
            scores[later, MEMBERS:] = compared.scores(self._as_seen[pages[later]])
        return scores

    def _compare(self, random: np.random.Generator | None) -> Floats:
        compared = np.zeros((len(self._rows), self._rows.shape[1] * (ROWS + 1)), np.float32)
        for pages in self._people:
            order = np.concatenate([pages[:1], random.permutation(pages[1:])]) if random else pages
            compared[order[1:]] = compare_in_turn(self._rows[order], self.scales)
        return compared
