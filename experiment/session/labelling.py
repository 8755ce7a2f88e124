"""The session's side of labelling: sends each page off, and logs and scores what comes back."""

from collections import Counter
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from time import perf_counter, sleep

import numpy as np

from classify.page import Page
from classify.scene import Rectangle, ShownScene
from experiment.screens.view import View
from experiment.session.folder import SessionFolder
from experiment.session.messages import (
    Failed,
    Labelled,
    Learn,
    Prepare,
    Ready,
    Reply,
    Request,
    Start,
    ToLabel,
)
from experiment.session.scoreboard import Finished, Scoreboard
from experiment.session.terminal import Terminal
from tracker import Gaze, GazelabError
from tracker.acquisition.commands import Publish
from tracker.process import Child

# A fixed fraction of a frame, in which the page gets to the labeller ahead of the next screen.
_HAND_OVER_S = 0.002


class Labelling:
    """A page is labelled the moment it ends.

    Its last samples may still be on their way then. If any turn up, it is labelled again, so
    the labels that count are always those of all its gaze, as in `predict`.
    """

    def __init__(
        self, start: Start, folder: SessionFolder, gaze: Gaze, terminal: Terminal, inline: bool
    ) -> None:
        self._folder, self._gaze, self._terminal = folder, gaze, terminal
        self._replies: SimpleQueue[tuple[Reply | None, float]] = SimpleQueue()
        self._waiting: dict[str, Finished] = {}
        self._unanswered: Counter[str] = Counter()
        self._unsettled: Finished | None = None
        self._last: Finished | None = None
        self._scoreboard = Scoreboard()
        self._closing = self._dead = False
        self._reads_scenes = False
        self._handed_over: tuple[View, Rectangle | None] | None = None
        self._scenes = 0
        self._child = None
        self._send: Callable[[Request], None]
        if inline:
            from experiment.session.labeller import LabellingService

            self._send = LabellingService(self._receive).handle
        else:
            self._child = Child("experiment.session.labeller", self._receive)
            self._send = self._child.send
        self._send(start)

    def ready(self) -> Ready | None:
        """The labeller's first answer, once it has loaded its models. This never waits."""
        if self._replies.empty():
            return None
        reply = self._replies.get()[0]
        if not isinstance(reply, Ready):
            failed = isinstance(reply, Failed) and reply.message
            raise GazelabError(failed or "The labelling process did not start; reinstall gazelab.")
        for problem in reply.problems:
            self._terminal.warn(f"an earlier session is left out of the model: {problem}")
        for page, labels in reply.owed.items():
            self._folder.log("labels", self._gaze.now_s(), page=page, labels=labels)
        self._reads_scenes = reply.reads_scenes
        return reply

    def prepare(self, view: View, frame: Rectangle | None, skips: Sequence[str]) -> None:
        """Lets the models work ahead of a page. The thread that draws it may call this."""
        if self._child:
            self.hand_over(view, frame, skips)

    def hand_over(self, view: View, frame: Rectangle | None, skips: Sequence[str]) -> int | None:
        """The number by which the labeller knows this picture, if any model wants it."""
        if not self._reads_scenes:
            return None
        if self._handed_over != (view, frame):
            self._handed_over = view, frame
            self._scenes += 1
            self._send(Prepare(self._scenes, ShownScene(view.picture, frame), skips))
        return self._scenes

    def submit(self, finished: Finished) -> None:
        self._request(finished)
        if self._child:
            sleep(_HAND_OVER_S)
        self._waiting[finished.name] = self._unsettled = self._last = finished

    def poll(self, newest_sample_s: float | None) -> None:
        if self._unsettled and newest_sample_s and newest_sample_s >= self._unsettled.end_s:
            self._settle()
        while not self._replies.empty():
            reply, arrived_at = self._replies.get()
            if isinstance(reply, Labelled):
                self._log(reply, arrived_at)
            elif not self._closing:
                self._dead = True
                self._terminal.warn(
                    "labelling has stopped; recording goes on, and "
                    "'gazelab predict session' gives the labels afterwards"
                )
        for name, finished in list(self._waiting.items()):
            if (self._dead or not self._unanswered[name]) and finished is not self._unsettled:
                self._terminal.say(self._scoreboard.add(self._waiting.pop(name)))

    def conclude(self) -> None:
        """All that will be known of the last page is known, so the models can learn from it."""
        self._settle()
        if finished := self._last:
            self._last = None
            self._send(Learn(finished.page, dict(finished.truth), finished.scene))

    def _settle(self) -> None:
        """No more gaze will come for the last page."""
        if finished := self._unsettled:
            self._unsettled = None
            if _differs(page := finished.remake(), finished.page):
                finished.page = page
                self._request(finished)

    def close(self) -> None:
        self._settle()
        self._closing = True
        if self._child:
            self._child.stop(timeout_s=10)
        self.poll(None)

    def _request(self, finished: Finished) -> None:
        self._unanswered[finished.name] += 1
        self._send(ToLabel(finished.name, finished.page, finished.scene))

    def _receive(self, reply: Reply | None) -> None:
        self._replies.put((reply, perf_counter()))

    def _log(self, reply: Labelled, arrived_at: float) -> None:
        finished = self._waiting[reply.name]
        finished.labels = reply.labels
        self._unanswered[reply.name] -= 1
        latency_ms = round((arrived_at - finished.ended_at) * 1000, 2)
        details = {"page": reply.name, "latency_ms": latency_ms, "labels": reply.labels}
        self._folder.log("labels", finished.end_s, **details)
        labels = [label._asdict() for label in reply.labels]
        self._gaze.send(Publish("labels", {"page": reply.name, "labels": labels}))


def _differs(page: Page, other: Page) -> bool:
    return page.duration_ms != other.duration_ms or not np.array_equal(
        np.asarray(page.samples), np.asarray(other.samples), equal_nan=True
    )
