"""All-in-Page: Next unlocks once every target has been looked at, and one of them twice."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from PIL.Image import Image

from classify.features.visits import find_visits
from experiment.scenarios.base import Planning, pages_key
from experiment.scenarios.image_search import PlannedSearch, SearchBlock, SearchPage
from experiment.screens.canvas import FAINT, Canvas
from experiment.screens.common import GO_KEYS
from experiment.screens.view import Button, Press, View
from experiment.session.pages import OpenPage
from experiment.session.stage import Stage
from experiment.settings.base import key

_CHECK_EVERY_S = 0.03


class AllInPage(SearchBlock):
    """Grids of images, where Next unlocks once every target has been looked at."""

    pages: int = pages_key(20)
    unlock_after_s: float = key(60, "Next unlocks anyway, so poor tracking traps nobody.", gt=0)

    def plan(self, planning: Planning) -> PlannedSearch:
        return _Planned(self, planning)


def unlocking_visit(visited: Iterable[int], needed: Counter[int]) -> int | None:
    """The AOI whose visit completes the `needed` visits, if they are complete."""
    left = needed.copy()
    for aoi in visited:
        left[aoi] -= 1
        if not +left:
            return aoi
    return None


class _Planned(PlannedSearch):
    goal = "all"

    def __init__(self, settings: AllInPage, planning: Planning) -> None:
        super().__init__(settings, planning)
        self._limit_s = settings.unlock_after_s
        self._twice = [planning.random.randrange(settings.targets) for _ in self.deals]

    @property
    def instructions(self) -> str:
        return self.style.texts.all_in_page

    def prepare(
        self, page: SearchPage, stage: Stage
    ) -> tuple[Sequence[View], Callable[[OpenPage], None]]:
        targets = [index for index, area in enumerate(page.areas) if area.target]
        twice = targets[self._twice[page.index_in_block]]
        needed = Counter([*targets, twice])
        hatched = self._hatched(page)

        def play(shown: OpenPage) -> None:
            check_s = shown.onset_s
            for frame in shown.frames():
                if frame.t_s < check_s:
                    continue
                check_s = frame.t_s + _CHECK_EVERY_S
                last = unlocking_visit(find_visits(shown.so_far(frame.t_s)).aoi.tolist(), needed)
                late = frame.t_s - shown.onset_s > self._limit_s
                if last is not None or late or stage.gaze_watch.silent:
                    how = "unlocked" if last is not None else "timeout" if late else "tracker_lost"
                    shown.end(how, stage.show(hatched), giveaway=last, twice_aoi=twice + 1)
                    shown.respond("next", None, stage.wait_for_press(hatched, guard_s=0)[1])

        return [hatched], play

    def _hatched(self, page: SearchPage) -> View:
        style, first, last = self.style, page.areas[0].box, page.areas[-1].box

        def paint() -> Image:
            picture = page.view.picture.copy()
            grid = Canvas(style, picture.crop((first.x_px, first.y_px, last.right, last.bottom)))
            width, height = grid.picture.size
            for x in range(-height, width, style.px(2.4)):
                grid.draw.line((x, height, x + height, 0), FAINT, style.px(0.4))
            picture.paste(grid.picture, (first.x_px, first.y_px))
            Canvas(style, picture).button(style.button_box(), style.texts.next)
            return picture

        buttons = {"next": Button(style.button_box(), GO_KEYS)}
        return View("hatched", paint, buttons, Press(["next"], think_s=0.7))
