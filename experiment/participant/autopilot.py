"""Looks at whatever is on screen and, if it is the autopilot, answers too."""

from collections.abc import Iterator
from math import inf
from random import Random

from experiment.participant.reader import Reader
from experiment.participant.search import Bout, Searcher
from experiment.participant.viewer import Viewer
from experiment.screens.view import (
    SKIP_PAGE,
    Behold,
    Click,
    Fixate,
    Input,
    Judge,
    Press,
    Rate,
    Read,
    Recall,
    Search,
    View,
)
from tracker import Gaze
from tracker.acquisition.commands import Follow, Look

_REACTION_S = 0.18
_HURRIED_PAGE_S = (1.2, 2.0)
_HURRIED_PRESS_S = 0.3


class SimulatedParticipant:
    """`hurried` is for a real clock, where nobody wants to wait for a human pace.

    With eyes to steer, it still takes its time over pages, or their labels would mean nothing.
    """

    def __init__(
        self,
        gaze: Gaze,
        seed: int,
        session: int,
        *,
        answers: bool,
        steers_eyes: bool,
        hurried: bool,
    ) -> None:
        self.answers = answers
        self.steers_eyes = steers_eyes
        self._gaze, self._hurried = gaze, hurried
        self._random = Random(f"participant {seed}")
        self._searcher = Searcher(self._random, gaze.screen)
        self._reader = Reader(self._random, gaze.screen)
        self._viewer = Viewer(seed, self._random, gaze.screen)
        self._random.seed(f"{seed} {session}")  # the same person, on another day
        self._bouts: Iterator[Bout] = iter(())
        self._due_s = inf
        self._action: Input | None = None
        self._preferred: str | None = None

    def prefer(self, button: str) -> None:
        """Press this on the next view, as an operator would."""
        self._preferred = button

    def see(self, view: View, now_s: float) -> None:
        self._bouts = self._behave(view)
        self._begin(now_s + _REACTION_S)

    def act(self, now_s: float) -> list[Input]:
        if now_s < self._due_s:
            return []
        action = self._action
        self._begin(now_s)
        return [action] if action and self.answers else []

    def _begin(self, start_s: float) -> None:
        bout = next(self._bouts, None)
        if bout is None:
            self._due_s, self._action = inf, None
            return
        self._action = bout.then
        self._due_s = start_s + sum(look.duration_s for look in bout.looks)
        if self.steers_eyes:
            self._gaze.send(Follow(bout.looks, start_s))

    def _behave(self, view: View) -> Iterator[Bout]:
        cue = view.cue
        if isinstance(cue, Fixate):
            yield Bout([Look(*cue.point, 0.3)])
        elif isinstance(cue, Press):
            name, self._preferred = self._preferred or self._random.choice(cue.choices), None
            yield from self._press(view, name, cue.think_s)
        elif isinstance(cue, Recall):
            yield from self._press(view, self._reader.answer(cue), self._random.uniform(2, 6))
        elif isinstance(cue, Read):
            done = Click(*view.buttons["next"].box.centre)
            yield from self._page(iter([Bout(self._reader.read(cue), done)]))
        elif isinstance(cue, Search):
            next_button = view.buttons.get("next")
            next_px = next_button.box.centre if next_button else None
            yield from self._page(self._searcher.search(cue, next_px))
        elif isinstance(cue, Behold):
            yield from self._viewer.behold(cue)
        elif isinstance(cue, Judge):
            answer = self._viewer.judge(cue.picture)
            if isinstance(answer, str):
                yield from self._press(view, answer, self._random.uniform(0.4, 1.2))
            while isinstance(answer, Click):
                yield Bout([Look(*answer, _HURRIED_PRESS_S if self._hurried else 0.9)], answer)
        elif isinstance(cue, Rate):
            if not cue.unset:
                yield from self._press(view, "next", 0.5)
            bout = self._viewer.rate(cue)
            at_once = self._hurried and not self.steers_eyes
            yield Bout([Look(0, 0, 0.02)], bout.then) if at_once else bout

    def _press(self, view: View, name: str, think_s: float) -> Iterator[Bout]:
        at = view.buttons[name].box.centre
        while True:
            yield Bout([Look(*at, _HURRIED_PRESS_S if self._hurried else think_s)], Click(*at))

    def _page(self, bouts: Iterator[Bout]) -> Iterator[Bout]:
        if self.steers_eyes:
            yield from bouts
            return
        # The gaze is somebody else's, so waiting for it to unlock a page would be in vain.
        bout = next(bouts)
        human_s = sum(look.duration_s for look in bout.looks)
        page_s = self._random.uniform(*_HURRIED_PAGE_S) if self._hurried else human_s
        yield Bout([Look(0, 0, page_s)], bout.then or SKIP_PAGE)
