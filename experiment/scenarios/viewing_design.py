"""Which picture is seen under which task, and what is searched for in it."""

from collections.abc import Sequence
from random import Random
from typing import Literal, NamedTuple, get_args

from experiment.scenarios.balance import balanced_orders
from stimuli.scenes import Picture, Pictures
from tracker.errors import GazelabError

Task = Literal["free_viewing", "object_search", "saliency_search", "explicit_judgement"]
TASKS: tuple[Task, ...] = get_args(Task)


class Viewing(NamedTuple):
    task: Task
    picture: Picture
    sought: str | None = None

    @property
    def present(self) -> bool:
        return self.sought in self.picture.holds


def in_runs(
    tasks: Sequence[Task], pictures: Sequence[Picture], run_pages: int, group: int, random: Random
) -> list[Viewing]:
    """Over as many groups as tasks, each picture has each task, and each task each place."""
    shift = group + group // len(tasks)  # so that an order does not keep its pictures
    shares = [list(pictures[(i + shift) % len(tasks) :: len(tasks)]) for i in range(len(tasks))]
    for share in shares:
        random.shuffle(share)
    orders = balanced_orders(len(tasks))
    return [
        Viewing(tasks[index], picture)
        for lap, first in enumerate(range(0, len(pictures), run_pages))
        for index in orders[(group + lap) % len(orders)]
        for picture in shares[index][first : first + run_pages]
    ]


def with_cues(viewings: Sequence[Viewing], source: Pictures, random: Random) -> list[Viewing]:
    """The object is present in half of the searches."""
    searches = [index for index, one in enumerate(viewings) if one.task == "object_search"]
    present = set(random.sample(searches, (len(searches) + random.randint(0, 1)) // 2))
    # An absent object is named as often as it occurs, so that the cue does not give the answer.
    usual = [name for one in viewings for name in one.picture.holds]
    cued = list(viewings)
    for index in searches:
        holds = viewings[index].picture.holds
        absent = [name for name in usual if name not in holds]
        absent = absent or [name for name in source.objects if name not in holds]
        sought = random.choice(holds if index in present else absent)
        cued[index] = viewings[index]._replace(sought=sought)
    return cued


def check_searchable(pictures: Sequence[Picture], source: Pictures) -> None:
    """Any of them may be searched, by one group or another."""
    for picture in pictures:
        if not 0 < len(picture.holds) < len(source.objects):
            raise GazelabError(
                f"object_search needs an object that {picture.name} in {source.title} holds, and "
                "one that only others hold; sort the images into a folder for each object, list "
                "their objects in images.contents, or leave it out of the block's tasks."
            )
