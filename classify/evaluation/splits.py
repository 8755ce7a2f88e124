"""The splits by name."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from classify.evaluation import folds as ways
from classify.evaluation.cases import Cases
from classify.evaluation.folds import Fold
from tracker.errors import GazelabError, suggest

THESIS_PAGES = 18
CURVE = range(3, 29)

SPLITS: dict[str, tuple[Callable[[Cases, str], Iterator[Fold]], str]] = {
    "participant": (ways.new_people, "two participants"),
    "leave-one-out": (partial(ways.new_people, singly=True), "two participants"),
    "learning-curve": (
        partial(ways.own_pages, place="first", counts=CURVE),
        f"a participant with over {CURVE[0]} scored pages",
    ),
    "general": (ways.any_pages, "two scored pages"),
    "subject-dependent": (ways.within_each_person, "a participant with two scored pages"),
    "stimulus": (partial(ways.new_values, column="stimulus"), "two stimuli"),
    "topic": (partial(ways.new_values, column="topic"), "two topics"),
    "participant-and-stimulus": (ways.new_people_and_stimuli, "two participants and two stimuli"),
    "days": (ways.later_days, "a participant with two days"),
    "own-days": (partial(ways.later_days, apart=True), "a participant with two days"),
    "p1": (partial(ways.new_values, column="stimulus", folds=2), "two stimuli"),
    "p2": (ways.half_of_each_person, "a participant with two scored pages"),
}
"""How each is made, and what it needs of a study."""
_OTHER_NAMES = {
    "participant": "participants person people subject subject-independent si",
    "leave-one-out": "leave-one-participant-out loo lopo",
    "learning-curve": "curve first-n",
    "general": "random pages ge",
    "subject-dependent": "sd",
    "stimulus": "stimuli text texts image images",
    "days": "day",
    "p1": "p(i) pi p-i",
    "p2": "p(ii) pii p-ii",
}
_ALIASES = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}


def make_folds(cases: Cases, name: str) -> list[Fold]:
    plain = re.sub(r"[\s_]+", "-", name.strip().lower())
    plain = _ALIASES.get(plain, plain)
    if counted := re.fullmatch(r"(first|middle|last)(?:[-:=]?([1-9]\d{0,5}))?", plain):
        count = int(counted[2] or THESIS_PAGES)
        folds = list(ways.own_pages(cases, f"{counted[1]}-{count}", counted[1], [count]))
        needs = f"a participant with over {count} scored pages"
    elif plain in SPLITS:
        folds, needs = list(SPLITS[plain][0](cases, plain)), SPLITS[plain][1]
    else:
        choices = [*SPLITS, "first", "middle", "last"]
        raise GazelabError(f"There is no split '{name}'; {suggest(plain, choices)}")
    if not (folds := [fold for fold in folds if len(fold.train) and len(fold.test)]):
        raise GazelabError(f"The split {plain} needs {needs}, which this study lacks.")
    return folds
