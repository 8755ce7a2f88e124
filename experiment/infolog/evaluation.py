"""Precision, recall and the score of the Lifelog Search Challenge (Le 2024, 3.3 and 7.3.3)."""

from collections.abc import Collection, Mapping, Sequence

from experiment.infolog.engine import Engine
from experiment.infolog.topics import DURATION_S, Hint, Topic

CUTOFFS = (1, 5, 10, 25, 50, 100)
SUBMISSION_EVERY_S = 30
_LEAST_SCORE, _PENALTY = 50, 10


def lsc_score(time_s: float, wrong: int) -> float:
    """For a right answer after some wrong ones."""
    left = (DURATION_S - time_s) / DURATION_S
    return max(0, _LEAST_SCORE + left * (100 - _LEAST_SCORE) - _PENALTY * wrong)


def submit(
    rankings: Mapping[int, Sequence[int]], relevant: Collection[int]
) -> tuple[int | None, int]:
    """When a right picture is submitted, if ever, and how many wrong ones were before.

    At regular times, the searcher submits the best picture not yet tried, by the latest hint.
    """
    tried: set[int] = set()
    for time_s in range(0, DURATION_S, SUBMISSION_EVERY_S):
        shown = [hint_s for hint_s in rankings if hint_s <= time_s]
        untried = [one for one in rankings[max(shown)] if one not in tried] if shown else []
        if untried and untried[0] in relevant:
            return time_s, len(tried)
        tried.update(untried[:1])
    return None, len(tried)


def figures(
    rankings: Mapping[int, Sequence[int]], relevant: Collection[int]
) -> dict[str, float | None]:
    """`rankings` are by the second of their hints. Precision and recall are of the last."""
    right = [one in relevant for one in rankings[max(rankings)][: CUTOFFS[-1]]]
    time_s, wrong = submit(rankings, relevant)
    return {
        **{f"p@{k}": sum(right[:k]) / k for k in CUTOFFS},
        "recall": sum(right) / len(relevant),
        "lsc": 0 if time_s is None else lsc_score(time_s, wrong),
        "time_s": time_s,
        "wrong": wrong,
    }


def evaluate(engine: Engine, topic: Topic, use_gaze: bool) -> dict[str, float | None]:
    rankings = {time_s: _ranking(engine, hint, use_gaze) for time_s, hint in topic.hints.items()}
    return figures(rankings, topic.relevant)


def _ranking(engine: Engine, hint: Hint, use_gaze: bool) -> list[int]:
    """Nothing is folded, so that every relevant picture has a rank of its own."""
    allowed = hint.filters.mask(engine.items)
    if use_gaze and hint.level:
        allowed &= engine.items["level"].eq_missing(hint.level).to_numpy()
    scores = engine.text_scores(hint.query, use_gaze)
    return [hit.id for hit in engine.rank(scores, allowed, CUTOFFS[-1], fold=False)]
