"""The loop under every scenario: views go out; gaze, clicks and keys come in."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from typing import Any, Literal, NamedTuple, TypeVar

from experiment.display import Display
from experiment.participant.autopilot import SimulatedParticipant
from experiment.screens.canvas import Style
from experiment.screens.common import Choice, message
from experiment.screens.view import (
    ESCAPE,
    PAUSE,
    RECALIBRATE,
    SKIP_BLOCK,
    SKIP_PAGE,
    Click,
    Input,
    View,
)
from experiment.session.folder import SessionFolder
from experiment.session.gaze_buffer import GazeBuffer
from experiment.session.gaze_watch import GazeWatch
from experiment.session.remote import Remote
from experiment.session.terminal import Terminal
from tracker import Gaze, GazelabError, Notice, Sample
from tracker.acquisition.virtual import VirtualGaze

T = TypeVar("T")
_POLL_S = 0.002
_VIRTUAL_STEP_S = 0.05
_VIRTUAL_SPEED = 12
_DOUBLE_CLICK_S = 0.25

_OPERATOR_KEYS = (ESCAPE, PAUSE, RECALIBRATE)
_AS_KEYS = {"skip": SKIP_PAGE, "skip_block": SKIP_BLOCK, "recalibrate": RECALIBRATE}

Ending = Literal["escape", "interrupted", "aborted"]


class Frame(NamedTuple):
    """All that has happened since the frame before."""

    t_s: float
    samples: Sequence[Sample]
    inputs: Sequence[Input]
    notices: Sequence[Notice]


class Escape(Exception):
    """Somebody pressed Escape."""


class SessionEnded(Exception):
    def __init__(self, reason: Ending) -> None:
        self.reason = reason


class Stage:
    def __init__(
        self,
        display: Display,
        gaze: Gaze,
        style: Style,
        folder: SessionFolder,
        terminal: Terminal,
        remote: Remote,
        participant: SimulatedParticipant | None,
    ) -> None:
        self.display = display
        self.gaze = gaze
        self.recent = GazeBuffer(gaze)
        self.style = style
        self.folder = folder
        self.terminal = terminal
        self.participant = participant
        self.each_frame: list[Callable[[Frame], None]] = []
        self.dropped_frames = 0
        self.recalibration_wanted = False
        self.pause_wanted = False
        self.ending: Ending | None = None
        """Set by Ctrl+C or the console, so that the session ends between frames."""
        self._remote = remote
        self._views = 0
        self._first_answerable = 1
        """A press from the console counts if it was meant for this view or a later one."""
        self._virtual = isinstance(gaze, VirtualGaze)
        self._onset_s = self._polled_s = gaze.now_s()
        self._early: list[Input] = []
        self._hidden = False
        self.gaze_watch = GazeWatch(gaze, folder.log, terminal.say, real_time=not self._virtual)

    @property
    def unattended(self) -> bool:
        return self.participant is not None and self.participant.answers

    def log(self, kind: str, **details: Any) -> None:
        self.folder.log(kind, self.gaze.now_s(), **details)

    def show(self, view: View, *, keep_presses: bool = False) -> float:
        """Returns the time of the flip. Answers made before it are dropped, unless kept."""
        self.display.load(view)
        asked_s = self.gaze.now_s()
        self.display.show(view)
        onset_s = self._onset_s = self._polled_s = self.gaze.now_s()
        self._count_dropped(onset_s - asked_s)
        self._views += 1
        before = self._remote.showing
        if not (keep_presses and before and before[1].name == view.name):
            self._first_answerable = self._views
        self._remote.showing = self._views, view
        buttons = {name: button.box for name, button in view.buttons.items()}
        self.folder.log("view", onset_s, name=view.name, number=self._views, buttons=buttons)
        early = [*self._early, *self.display.poll()]
        self._early = [given for given in early if keep_presses or given in _OPERATOR_KEYS]
        if self.participant:
            self.participant.see(view, onset_s)
        return onset_s

    def frames(self) -> Iterator[Frame]:
        """Without end, unless Escape is pressed or nothing can be recorded any more."""
        while True:
            frame = self.next_frame()
            if problem := self.gaze.failure or self.folder.problem:
                raise GazelabError(problem)
            if self.ending:
                raise SessionEnded(self.ending)
            if ESCAPE in frame.inputs:
                raise Escape
            yield frame

    def next_frame(self) -> Frame:
        if self._virtual:
            self.gaze.sleep(_VIRTUAL_STEP_S)
            if self.pause_wanted:
                time.sleep(_VIRTUAL_STEP_S)
            elif self.display.visible:
                time.sleep(_VIRTUAL_STEP_S / _VIRTUAL_SPEED)
        else:
            self.gaze.sleep(_POLL_S)
        inputs, self._early = [*self._early, *self.display.poll()], []
        inputs += [given for command in self._remote.take() for given in self._obey(command)]
        now_s = self.gaze.now_s()
        if not self._virtual:
            self._count_dropped(now_s - self._polled_s)
        self._polled_s = now_s
        if self.participant:
            inputs += self.participant.act(now_s)
        frame = Frame(now_s, self.recent.take_new(), inputs, self.gaze.notices())
        self.recalibration_wanted |= RECALIBRATE in inputs
        if PAUSE in inputs:
            self._want_pause(not self.pause_wanted)
        for notice in frame.notices:
            self.terminal.relay(notice)
        self.gaze_watch.update(now_s, frame.samples)
        self._note_hiding(now_s)
        for listener in self.each_frame:
            listener(frame)
        return frame

    def watch(self, seconds: float) -> list[Sample]:
        """Leave the view up for a while, and return the gaze."""
        samples: list[Sample] = []
        end_s = self.gaze.now_s() + seconds
        for frame in self.frames():
            samples += frame.samples
            if frame.t_s >= end_s:
                break
        return samples

    def wait_for_work(self, work: futures.Future[None], timeout_s: float) -> bool:
        """Keep reading keys until a thread has done its work. False if it takes too long."""
        deadline_s = time.perf_counter() + timeout_s
        while not futures.wait([work], _POLL_S).done:
            if time.perf_counter() > deadline_s:
                return False
            self._early += self.display.poll()
            # The virtual clock must not count this wait, or a seed would not repeat a session.
            if not self._virtual or self.ending or ESCAPE in self._early:
                next(self.frames())
        work.result()
        return True

    def wait_for_press(self, view: View, guard_s: float = _DOUBLE_CLICK_S) -> tuple[str, float]:
        """On a view that is up: the button and when. `guard_s` stops a double click answering."""
        ready_s = self._onset_s + guard_s
        for frame in self.frames():
            for index, given in enumerate(frame.inputs, 1):
                if frame.t_s >= ready_s and (name := view.pressed(given)):
                    self._early = list(frame.inputs[index:])
                    return name, frame.t_s
        raise AssertionError("frames never end")

    def ask(self, view: View) -> str:
        """Show a view until one of its buttons is pressed."""

        def step() -> str:
            self.show(view)
            return self.wait_for_press(view)[0]

        return self.insist(step)

    def tell(self, name: str, title: str, text: str, button: str | None = None) -> None:
        go = Choice("next", button or self.style.texts.next)
        self.ask(message(self.style, name, title, text, go))

    def insist(self, step: Callable[[], T]) -> T:
        """Run a step, and start it afresh whenever Escape was pressed by mistake."""
        while True:
            try:
                return step()
            except Escape:
                self.offer_to_end()

    def offer_to_end(self) -> None:
        texts = self.style.texts
        choices = (
            Choice("no", texts.quit_no, ("n", "escape")),
            Choice("yes", texts.quit_yes, ("y",)),
        )
        view = message(self.style, "quit", texts.quit_title, texts.quit, *choices)
        self.log("operator", action="escape")
        self.show(view)
        try:
            answer = self.wait_for_press(view, guard_s=0)[0]
        except Escape:
            return
        if answer == "yes":
            raise SessionEnded("escape")

    def _obey(self, command: dict[str, Any]) -> Iterator[Input]:
        """Most of the console's commands are the same as a key or a click."""
        action, showing = command.get("action"), self._remote.showing
        if action in _AS_KEYS:
            yield _AS_KEYS[action]
        elif action in ("pause", "resume"):
            self._want_pause(action == "pause")
        elif action == "abort":
            self.log("operator", action="abort")
            self.ending = "aborted"
        elif action == "press" and showing:
            button = showing[1].buttons.get(command["button"])
            if button and command["view"] >= self._first_answerable:
                self.log("operator", action="press", button=command["button"])
                yield Click(*button.box.centre)

    def _note_hiding(self, now_s: float) -> None:
        if self.display.hidden != self._hidden:
            self._hidden = self.display.hidden
            self.folder.log("hidden" if self._hidden else "shown", now_s)
            self.terminal.say(
                "WARNING: the participant's window is covered or minimised"
                if self._hidden
                else "The participant's window is on show again."
            )

    def _want_pause(self, wanted: bool) -> None:
        if wanted != self.pause_wanted:
            self.pause_wanted = wanted
            self.log("operator", action="pause" if wanted else "resume")

    def _count_dropped(self, took_s: float) -> None:
        """A frame is dropped when a flip, or the reading of input, misses a refresh."""
        dropped = int(took_s / self.display.frame_s - 0.5)
        if dropped > 0 and self.display.visible:
            self.dropped_frames += dropped
            self.log("dropped_frames", frames=dropped)
