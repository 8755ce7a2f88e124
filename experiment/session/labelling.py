"""The session's side of labelling: sends each page off, and logs and scores what comes back."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from queue import SimpleQueue
from time import perf_counter, sleep

from classify.page import Floats, Page, Truth
from classify.scene import Rectangle, ShownScene
from experiment.screens.view import View
from experiment.session.commentary import Commentary
from experiment.session.course import ShownPage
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
from experiment.session.terminal import Terminal
from tracker import Gaze, GazelabError
from tracker.acquisition.commands import Publish
from tracker.process import Child

# A fixed fraction of a frame, in which the page gets to the labeller ahead of the next screen.
_HAND_OVER_S = 0.002


@dataclass
class Ended:
    """A page that has ended, and that the models have not finished with."""

    shown: ShownPage
    with_gaze: Callable[[], tuple[Page, Floats]]
    """The page with all the samples that have arrived by now, and their `GAZE_FIELDS`."""
    truth: Truth
    """Beyond its columns."""
    scene: int | None
    ended_at: float
    """By `perf_counter`, even if the session's clock is virtual."""
    sent: Page | None = None
    sent_samples: int = 0
    settled: bool = False
    """Whether all its gaze has arrived."""
    concluded: bool = False
    """Whether all its answers have been given."""


class Labelling:
    """A page is labelled the moment it ends.

    Its last samples may still be on their way then, or, after a stall, most of them. If any turn
    up, it is labelled again, and later pages wait their turn. So the labels that count are always
    those of all its gaze, by models that have learnt from the pages before it, as in `predict`.
    """

    def __init__(
        self, start: Start, folder: SessionFolder, gaze: Gaze, terminal: Terminal, inline: bool
    ) -> None:
        self._folder, self._gaze, self._terminal = folder, gaze, terminal
        self._replies: SimpleQueue[tuple[Reply | None, float]] = SimpleQueue()
        self._open: deque[Ended] = deque()
        self._asked: deque[tuple[Ended, int]] = deque()
        """The requests that await their labels, with the samples that each held."""
        self._untold: deque[Ended] = deque()
        self._newest_s = -inf
        self._commentary = Commentary(folder.course, terminal.say)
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
        if isinstance(reply, Failed):
            raise GazelabError(reply.message)
        if not isinstance(reply, Ready):
            raise GazelabError(f"The labelling process did not start: {self._why_ended()}.")
        for problem in reply.problems:
            self._terminal.warn(f"the model does not know an earlier session: {problem}")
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

    @property
    def needs_gaze_from_s(self) -> float:
        return min((one.shown.onset_s for one in self._open if not one.settled), default=inf)

    def submit(self, ended: Ended) -> None:
        self._open.append(ended)
        self._untold.append(ended)
        self._advance()
        if self._child:
            sleep(_HAND_OVER_S)
        else:
            self._folder.flush()

    def poll(self, newest_sample_s: float | None) -> None:
        self._newest_s = max(self._newest_s, newest_sample_s or -inf)
        self._advance()
        while not self._replies.empty():
            reply, arrived_at = self._replies.get()
            if isinstance(reply, Labelled):
                self._log(reply, arrived_at)
            elif not self._closing:
                self._dead = True
                self._terminal.warn(
                    f"labelling has stopped ({self._why_ended()}); recording goes on, and "
                    "'gazelab predict session' gives the labels afterwards"
                )
        while self._untold and self._untold[0].settled:
            if not self._dead and self._asked and self._asked[0][0] is self._untold[0]:
                break
            self._commentary.tell(self._untold.popleft().shown)
        self._commentary.score(self._closing)

    def conclude(self) -> None:
        """All that will be known of the pages so far is known, so the models can learn."""
        for ended in self._open:
            ended.concluded = True
        self._advance()

    def close(self) -> None:
        """The recording has to be closed first, so that no more gaze can come."""
        self._closing, self._newest_s = True, inf
        self.conclude()
        if self._child:
            self._child.stop(timeout_s=10)
        self.poll(None)

    def _advance(self) -> None:
        while self._open:
            ended = self._open[0]
            whole = self._newest_s >= ended.shown.end_s
            if not ended.settled and (whole or ended.sent is None):
                self._request(ended, whole)
            if not (ended.settled and ended.concluded):
                return
            self._learn(self._open.popleft())

    def _request(self, ended: Ended, whole: bool) -> None:
        (page, gaze), shown = ended.with_gaze(), ended.shown
        if ended.sent is None or len(gaze) != ended.sent_samples:
            ended.sent, ended.sent_samples = page, len(gaze)
            self._asked.append((ended, len(gaze)))
            self._send(ToLabel(shown.name, page, ended.scene))
        if whole:
            ended.settled = True
            shown.take_gaze(gaze)
            seen = {"samples": len(gaze), "checksum": shown.gaze_checksum}
            self._folder.log("page_gaze", shown.end_s, page=shown.name, **seen)

    def _learn(self, ended: Ended) -> None:
        assert ended.sent
        shown, truth = ended.shown, None
        if self._folder.course.row(shown)["usable"]:
            truth = {**shown.columns, **ended.truth}
            self._folder.log("learnt", shown.end_s, page=shown.name)
        self._send(Learn(ended.sent, truth, ended.scene))

    def _why_ended(self) -> str:
        assert self._child
        return self._child.why_ended()

    def _receive(self, reply: Reply | None) -> None:
        self._replies.put((reply, perf_counter()))

    def _log(self, reply: Labelled, arrived_at: float) -> None:
        ended, samples = self._asked.popleft()
        latency_ms = round((arrived_at - ended.ended_at) * 1000, 2)
        details = {"page": reply.name, "latency_ms": latency_ms, "samples": samples}
        self._folder.log("labels", ended.shown.end_s, **details, labels=reply.labels)
        labels = [label._asdict() for label in reply.labels]
        self._gaze.send(Publish("labels", {"page": reply.name, "labels": labels}))
