"""Best Choice: a click on the image that fits best turns the page."""

from collections.abc import Callable, Sequence

from experiment.scenarios.base import Planning
from experiment.scenarios.image_search import PlannedSearch, SearchBlock, SearchPage
from experiment.screens.view import Click, View
from experiment.session.pages import OpenPage
from experiment.session.stage import Stage


class BestChoice(SearchBlock):
    """Grids of images, each turned by a click on the one that fits the concept best."""

    def plan(self, planning: Planning) -> PlannedSearch:
        return _Planned(self, planning)


class _Planned(PlannedSearch):
    goal = "best"
    needs_truth = False

    @property
    def instructions(self) -> str:
        return self.style.texts.best_choice

    def prepare(
        self, page: SearchPage, stage: Stage
    ) -> tuple[Sequence[View], Callable[[OpenPage], None]]:
        def play(shown: OpenPage) -> None:
            for frame in shown.frames():
                hits = [
                    (index, click)
                    for click in frame.inputs
                    for index, area in enumerate(page.areas)
                    if isinstance(click, Click) and area.box.holds(*click)
                ]
                if hits:
                    index, click = hits[0]
                    correct = page.areas[index].target
                    shown.respond(
                        "choice", index + 1, frame.t_s, correct=correct, **click._asdict()
                    )
                    shown.end("click", frame.t_s, giveaway=index)

        return [], play
