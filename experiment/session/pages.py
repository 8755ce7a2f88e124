"""Shows a page, and records its beginning, its end and what ended it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from classify.page import Floats, Page, Truth, picture_frame, skipped_labels, to_ms
from experiment.screens.view import SKIP_BLOCK, SKIP_PAGE, View
from experiment.session.course import page_marker, page_name
from experiment.session.labelling import Ended, Labelling
from experiment.session.progress import Progress
from experiment.session.stage import Escape, Frame, Stage
from tracker.acquisition.commands import PageEnd, PageStart

_CUT_SHORT = ("skip", "skip_block", "escape", "aborted")


class Stimulus(NamedTuple):
    view: View
    aois: Sequence[Mapping[str, Any]]
    """Rows of the `aois` table."""
    columns: Mapping[str, Any]
    """This page's own columns of the `pages` table."""
    truth: Truth = MappingProxyType({})
    """Beyond the columns, which are truth too."""


@dataclass
class Pages:
    """What lasts from one page to the next."""

    stage: Stage
    labelling: Labelling
    progress: Progress
    context: dict[str, Any] = field(default_factory=dict)
    """Columns that the runner gives the next page: its block, trial and so on."""
    title: str = ""

    @contextmanager
    def show(self, stimulus: Stimulus) -> Iterator["OpenPage"]:
        """However the block inside ends, the page is closed in the log and labelled."""
        self.labelling.conclude()
        page = OpenPage(self, stimulus)
        try:
            yield page
        except Escape:
            # The question covers the page, and gaze on it must not count as gaze on images.
            page.end("escape")
            self.stage.offer_to_end()
        finally:
            page.end("aborted")


class OpenPage:
    def __init__(self, pages: Pages, stimulus: Stimulus) -> None:
        self._pages = pages
        self._stage = stage = pages.stage
        self._aois = [str(row["aoi"]) for row in stimulus.aois]
        rows = [[row[name] for name in ("x_px", "y_px", "w_px", "h_px")] for row in stimulus.aois]
        self._boxes = np.array(rows, float).reshape(-1, 4)
        self._dropped = stage.dropped_frames
        self._words = [row["text"] for row in stimulus.aois if "text" in row] or None
        self._lines = (
            np.array([row["line"] for row in stimulus.aois], float) if self._words else None
        )
        self._truth = stimulus.truth
        self.ended_by: str | None = None
        self._frame = picture_frame(self._aois, self._boxes)
        skips = skipped_labels(pages.context)
        self._scene = pages.labelling.hand_over(stimulus.view, self._frame, skips)
        self.onset_s = stage.show(stimulus.view)
        number = pages.progress.pages + 1
        self.name = page_name(stage.folder.header["session"], number)
        stage.gaze.mark(page_marker(self.name, "start"))
        stage.recent.forget(min(self.onset_s, pages.labelling.needs_gaze_from_s))
        validation = stage.folder.course.validation
        columns = {
            "order": stage.folder.header["pages_before"] + number,
            **pages.context,
            **stimulus.columns,
            "validation_passed": validation and int(validation["passed"]),
            "picture": stage.folder.save_picture(self.name, stimulus.view),
        }
        self._columns = columns
        labels = [row.get("text") or row.get("item", "") for row in stimulus.aois]
        areas = [(*row, label) for row, label in zip(rows, labels, strict=True)]
        stage.gaze.send(PageStart(self.name, self.onset_s, columns["picture"], areas))
        stage.folder.log(
            "page",
            self.onset_s,
            page=self.name,
            title=pages.title,
            columns=columns,
            aois=stimulus.aois,
            correction=stage.recent.correction,  # again, so that damage elsewhere cannot lose it
        )

    def frames(self) -> Iterator[Frame]:
        """Until the page is ended, by the scenario or by the operator."""
        for frame in self._stage.frames():
            for key, action in ((SKIP_PAGE, "skip"), (SKIP_BLOCK, "skip_block")):
                if key in frame.inputs and not self.ended_by:
                    self._stage.log("operator", action=action, page=self.name)
                    self.end(action, frame.t_s)
            if not self.ended_by:
                yield frame
            if self.ended_by:
                return

    def so_far(self, end_s: float) -> Page:
        samples = self._stage.recent.between(self.onset_s, end_s)
        duration_ms, screen = float(to_ms(end_s, self.onset_s)), self._stage.gaze.screen
        return Page(
            self._aois,
            self._boxes,
            duration_ms,
            samples,
            screen=screen,
            words=self._words,
            lines=self._lines,
            skips=skipped_labels(self._columns),
            frame=self._frame,
        )

    def _with_gaze(self, end_s: float) -> tuple[Page, Floats]:
        """As the models see it, and the gaze that it is judged on."""
        page, recent = self.so_far(end_s), self._stage.recent
        samples = np.asarray(page.samples)
        pupil, raw = recent.pupil_of(samples, self.onset_s), recent.raw_of(samples, self.onset_s)
        return replace(page, pupil=pupil).without_scales(), raw

    @property
    def complete(self) -> bool:
        return self.ended_by not in _CUT_SHORT

    def add_columns(self, **columns: Any) -> None:
        """What is learnt of a page after its end, such as the answers to its questions."""
        self._stage.log("page_columns", page=self.name, columns=columns)

    def respond(
        self, item: str, value: object, t_s: float, since_s: float | None = None, **details: Any
    ) -> None:
        """The response time counts from `since_s`, or else from the page's onset."""
        rt_ms = float(to_ms(t_s, since_s or self.onset_s))
        self._stage.folder.log(
            "response", t_s, page=self.name, item=item, value=value, rt_ms=rt_ms, **details
        )

    def end(
        self, how: str, end_s: float | None = None, giveaway: int | None = None, **columns: Any
    ) -> None:
        """The page's gaze stops at `end_s`. Only the first call counts."""
        if self.ended_by:
            return
        self.ended_by, stage = how, self._stage
        until_s = stage.gaze.now_s() if end_s is None else end_s
        ended_at = perf_counter() - (stage.gaze.now_s() - until_s)
        columns |= {
            "ended_by": how,
            "complete": int(self.complete),
            "dropped_frames": stage.dropped_frames - self._dropped,
        }
        ending = None if giveaway is None else self._aois[giveaway]
        stage.folder.log("page_end", until_s, page=self.name, giveaway=ending, columns=columns)
        # If recording has failed, the disk may lack gaze seen here. `resume` labels what it has.
        if not (stage.gaze.failure or stage.folder.problem):
            shown, with_gaze = (
                stage.folder.course.by_name[self.name],
                partial(self._with_gaze, until_s),
            )
            self._pages.labelling.submit(
                Ended(shown, with_gaze, self._truth, self._scene, ended_at)
            )
        stage.gaze.mark(page_marker(self.name, "end"))
        stage.gaze.send(PageEnd(self.name, until_s, self._columns | columns))
        self._pages.progress.add(stage.folder.course.by_name[self.name])
