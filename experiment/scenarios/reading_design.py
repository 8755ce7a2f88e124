"""Which passage each participant reads, under which condition, and in which order."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Literal, NamedTuple

from experiment.scenarios.balance import balanced_orders
from stimuli.passages import Passage
from tracker import GazelabError

Condition = Literal["reading", "skimming", "scanning", "proofreading"]
CONDITIONS: tuple[Condition, ...] = ("reading", "skimming", "scanning", "proofreading")
RUN = len(CONDITIONS)
RCIR_V1_PAGES = 96
_TOPICS_PER_HALF = 6


class Assigned(NamedTuple):
    passage: Passage
    shared_by: Literal["all", "pair", "nobody"] = "all"
    """Who else reads it."""


def rcir_v1_passages(passages: Sequence[Passage], group: int, people: int) -> list[Assigned]:
    """The 96 passages of one of `people` participants (Le 2024, appendix A.1.4 and Table A.3).

    In each of six topics they read four passages that everybody reads, and four that they share
    with each neighbour in a ring. In each of six further topics they read four of their own.
    """
    by_topic = defaultdict(list)
    for passage in passages:
        if passage.topic:
            by_topic[passage.topic].append(passage)
    topics = sorted(by_topic.values(), key=len, reverse=True)[: 2 * _TOPICS_PER_HALF]
    needed = [RUN * (people + 1)] * _TOPICS_PER_HALF + [RUN * people] * _TOPICS_PER_HALF
    if len(topics) < len(needed) or any(len(t) < n for t, n in zip(topics, needed, strict=True)):
        sizes = ", ".join(str(len(topic)) for topic in topics)
        raise GazelabError(
            f"The rcir-v1 design for {people} participants needs six topics of {needed[0]} "
            f"passages and six of {needed[-1]}, and the passages have "
            f"{'topics of ' + sizes if sizes else 'no topics'}; group a larger set with "
            "'gazelab passages' and give it with --passages."
        )

    def four(topic: Sequence[Passage], number: int) -> Sequence[Passage]:
        return topic[RUN * number : RUN * (number + 1)]

    assigned = []
    for topic in topics[:_TOPICS_PER_HALF]:
        assigned += [Assigned(passage) for passage in four(topic, 0)]
        for neighbour in (group, group - 1):
            assigned += [Assigned(p, "pair") for p in four(topic, 1 + neighbour % people)]
    for topic in topics[_TOPICS_PER_HALF:]:
        assigned += [Assigned(passage, "nobody") for passage in four(topic, group % people)]
    return assigned


def arrange(
    passages: Sequence[Assigned], group: int, random: Random
) -> list[tuple[Assigned, Condition]]:
    """Runs of four trials that hold each condition once.

    Over four groups, each passage is read under each condition, and each condition takes each
    place in each run. The two cycles slip against each other, so they do not always pair alike.
    """
    orders = balanced_orders(RUN)
    runs = -(-len(passages) // RUN)
    conditions = [c for run in range(runs) for c in orders[(group + run) % RUN]][: len(passages)]
    shift, whole = group + group // RUN, len(passages) // RUN * RUN
    pools = [list(passages[(c - shift) % RUN : whole : RUN]) for c in range(RUN)]
    for pool in pools:
        random.shuffle(pool)
    ordered = [pools[condition].pop() for condition in conditions[:whole]] + list(passages[whole:])
    return [(passage, CONDITIONS[c]) for passage, c in zip(ordered, conditions, strict=True)]
