"""First 100: pages turn at will, until enough targets have been looked at."""

from collections.abc import Callable, Sequence

from classify.features.visits import find_visits
from experiment.scenarios.base import Ends, Planning, pages_key
from experiment.scenarios.image_search import PlannedSearch, SearchBlock, SearchPage
from experiment.screens.view import View
from experiment.session.pages import OpenPage
from experiment.session.stage import Stage
from experiment.settings.base import key
from experiment.settings.texts import fill


class First100(SearchBlock):
    """Grids of images, turned at will until enough targets have been looked at."""

    pages: int = pages_key(60, "At most, so that the block ends even if the tracker sees nothing.")
    targets_to_see: int = key(100, "The block ends once this many have been looked at.", ge=1)

    def plan(self, planning: Planning) -> PlannedSearch:
        return _Planned(self, planning)


class _Planned(PlannedSearch):
    goal = "some"
    page_s = 5.0

    def __init__(self, settings: First100, planning: Planning) -> None:
        super().__init__(settings, planning)
        self._wanted = settings.targets_to_see
        self._exact = planning.exact

    @property
    def instructions(self) -> str:
        return fill(self.style.texts.first_100, count=self._wanted)

    def prepare(
        self, page: SearchPage, stage: Stage
    ) -> tuple[Sequence[View], Callable[[OpenPage], None]]:
        def play(shown: OpenPage) -> None:
            for frame in shown.frames():
                if any(page.view.pressed(given) for given in frame.inputs):
                    visited = set(find_visits(shown.so_far(frame.t_s)).aoi.tolist())
                    seen = sum(page.areas[index].target or 0 for index in visited)
                    shown.respond("next", None, frame.t_s)
                    shown.end("next", frame.t_s, targets_seen=seen)

        return [], play

    def is_over(self, ends: Ends) -> bool:
        return not self._exact and _seen(ends) >= self._wanted

    def progress(self, number: int, ends: Ends) -> str:
        return f"page {number}, after {_seen(ends)} of {self._wanted} targets"


def _seen(ends: Ends) -> int:
    return sum(end.get("targets_seen", 0) for end in ends if not end["practice"])
