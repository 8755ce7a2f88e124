"""Active search: yes-or-no questions that halve a list of results (Le 2024, Algorithm 1)."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

Kind = Literal["concept", "place", "activity", "word", "part_of_day"]
_PREFERENCE = {kind: place for place, kind in enumerate(get_args(Kind))}
_WORD = re.compile(r"[^\W\d_]{4,}")


class Question(NamedTuple):
    kind: Kind
    value: str


Facts = set[tuple[Kind, str]]


def facts_of(item: Mapping[str, Any], text: str) -> Facts:
    """The questions whose answer is yes for a picture. Nobody recalls a word like "which"."""
    facts: Facts = {
        ("word", word) for word in set(_WORD.findall(text.lower())) - ENGLISH_STOP_WORDS
    }
    facts.update(("concept", concept) for concept in item["concepts"] or ())
    single: tuple[Kind, ...] = ("place", "activity", "part_of_day")
    facts.update((kind, item[kind]) for kind in single if item[kind])
    return facts


def best_question(results: Sequence[Facts], asked: Collection[Question] = ()) -> Question | None:
    """The one whose count of yes is nearest to half, on either side.

    Of equals, labels come before words, and long words before short.
    """
    counts: Counter[tuple[Kind, str]] = Counter()
    for facts in results:
        counts.update(facts)
    distances = {
        fact: abs(count - len(results) / 2)
        for fact, count in counts.items()
        if count < len(results) and fact not in asked
    }
    if not distances:
        return None
    least = min(distances.values())
    nearest = (fact for fact, distance in distances.items() if distance == least)
    return Question(*min(nearest, key=lambda fact: (_PREFERENCE[fact[0]], -len(fact[1]), fact)))
