"""Reads one run of a session: its log, its notices and its samples."""

from collections.abc import Callable, Mapping
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from experiment.session.course import GAZE_FIELDS, Course, Run, ShownPage, page_name
from tracker import recording
from tracker.recording.lines import Event, Lines
from tracker.recording.reader import Recording, Rows, Samples, UnreadableError
from tracker.recording.seal import ALTERED, CUT, Seal
from tracker.samples import SAMPLE_TYPES

LOG = "log.jsonl"
UNSAVED_S = 2.0
"""How much of the end a crash or a power cut can take from any one file."""
_FORMAT_1_TYPES = dict(list(SAMPLE_TYPES.items())[:17])


class Part:
    def __init__(
        self, path: Path, seal: Seal, header: Mapping[str, Any], load: Callable[[], Course]
    ) -> None:
        """`seal` and `header` are the session's, and `load` reads all its parts, once."""
        self.path = path
        self._seal, self._header, self._load = seal, header, load
        self._run = Run()
        self._log: list[Event] = []
        self._notices: list[Event] = []
        self.problems: dict[Path, str | None] = {}
        """What reading has shown to be wrong with a file, or None if it has shown it whole."""
        self.header_lost = False
        self._measured = False
        self._unjudged_row = 0
        self._judged = 0
        """How many pages have all the gaze that they will ever have."""

    @property
    def run(self) -> Run:
        self._load()
        return self._run

    @property
    def log(self) -> list[Event]:
        self._load()
        return self._log

    @property
    def notices(self) -> list[Event]:
        self._load()
        return self._notices

    @property
    def closed(self) -> bool:
        """Whether the acquisition process came to its end."""
        return any(notice["kind"] == "closed" for notice in self.notices)

    @property
    def sealed(self) -> bool:
        return bool(self._seal.of(self.path / recording.NOTICES) or self._seal.of(self.path / LOG))

    @cached_property
    def recording(self) -> Recording:
        try:
            return Recording(self.path, self._seal)
        except UnreadableError:
            self.header_lost = True
            header = {"sample_types": _FORMAT_1_TYPES, **self._header}
            return Recording(self.path, self._seal, header)

    def begin(self, course: Course) -> None:
        course.runs.append(self._run)
        self._files = [
            Lines(path, self._seal.of(path))
            for path in (self.path / recording.NOTICES, self.path / LOG)
        ]
        self.read_on(course)
        marked = (name for name, edges in self._run.marked.items() if "end" in edges)
        if any(name not in course.by_name for name in marked):
            self.problems.setdefault(self.path / LOG, CUT)
        if self.path / LOG in self.problems:
            course.recover_pages()

    def read_on(self, course: Course) -> None:
        """The notices first: they must not seem to be ahead of a log that is still growing."""
        notices, log = self._files
        for lines, add, kept in (
            (notices, course.add_notice, self._notices),
            (log, course.add, self._log),
        ):
            for event in lines.new():
                if add(event):
                    kept.append(event)
                else:
                    self.problems[lines.path] = ALTERED

    def measure(self, growing: bool = False) -> None:
        """Give the pages their gaze. A `growing` part reads only what ended pages still lack."""
        if not growing:
            if not self._measured:
                self.read_samples()
            return
        pages = [page for page in self.run.pages[self._judged :] if page.ended_s is not None]
        if pages:
            samples = self.recording.rows(self._unjudged_row).samples
            ends = [span.stop for span in _give_gaze(pages, samples) if span.stop < len(samples)]
            self._judged += len(ends)
            self._unjudged_row += max(ends, default=0)

    def read_samples(self) -> Rows:
        """All that are sound. The pages get their gaze from them, and damage is noted."""
        run, plain = self.run, self._header["protocol"] is None
        rows = self.recording.rows(hindsight=plain)
        t_s, logged_s = rows.samples["t_s"], run.last_s
        if len(t_s):
            interval_s = np.median(np.diff(t_s[-100:])) if len(t_s) > 1 else 0.001
            end_s = float(t_s[-1] + max(interval_s, 1e-6))
            run.last_s = max(run.last_s, end_s)
            if plain and not run.pages:
                self._add_whole_page(float(t_s[0]), end_s)
        _give_gaze(run.pages, rows.samples)
        if not self._measured:
            self._check_samples(rows, logged_s)
        self._measured = True
        return rows

    def _add_whole_page(self, start_s: float, end_s: float) -> None:
        course, header = self._load(), self._header
        complete = course.finished if self._log else self.closed
        columns = {"order": header["pages_before"] + 1, "complete": int(complete)}
        name = page_name(header["session"], 1)
        course.add_page(ShownPage(name, self._run, start_s, columns, ended_s=end_s))

    def _check_samples(self, rows: Rows, logged_s: float) -> None:
        lost = rows.lost_spans_s()
        problem = ALTERED if lost else None
        last_s = float(rows.samples["t_s"][-1]) if len(rows.samples) else -inf
        if not self.sealed and self._gaze_is_cut(last_s, logged_s):
            problem, lost = CUT, [*lost, (last_s, inf)]
        for page in self._run.pages:
            assert page.gaze
            # The whole of a plain recording is one page, however little of it is left.
            span = (page.onset_s, page.end_s) if self._header["protocol"] else (-inf, inf)
            page.damaged |= any(start < span[1] and span[0] < end for start, end in lost)
            seen, checksum = page.seen_live or (-1, 0)
            if page.gaze.samples < seen:
                page.damaged = True
                if page.end_s < logged_s - UNSAVED_S and not self.sealed:
                    problem = problem or CUT
            elif page.gaze.samples == seen and page.gaze_checksum != checksum:
                page.damaged, problem = True, problem or ALTERED
        self.problems[self.path / recording.SAMPLES] = problem

    def _gaze_is_cut(self, last_s: float, logged_s: float) -> bool:
        """Whether the other files say that gaze went on arriving after the last sample."""
        run, path = self._run, self.path / recording.SAMPLES
        size = path.stat().st_size if path.is_file() else 0
        if self.closed and size % self.recording.row_type.itemsize:
            return True
        if not size and not (run.view or run.ending):  # it may never have got going
            return bool(self.recording.device_files())
        if not self._log:  # a script's own recording; fetching a tracker's file delays its close
            kinds = ("marker",) if any(self.path.glob("*.edf")) else ("marker", "closed")
            logged_s = max((n["t_s"] for n in self._notices if n["kind"] in kinds), default=-inf)
        silences = [spell.start_s for spell in (run.outages.now, run.stops.now) if spell]
        calibrating = run.view is not None and run.view["name"] == "target"
        return not calibrating and last_s < min([logged_s, *silences]) - UNSAVED_S


def _give_gaze(pages: list[ShownPage], samples: Samples) -> list[slice]:
    t_s = np.ascontiguousarray(samples["t_s"])
    spans = [slice(*np.searchsorted(t_s, [page.onset_s, page.end_s])) for page in pages]
    for page, span in zip(pages, spans, strict=True):
        page.take_gaze(structured_to_unstructured(samples[span][list(GAZE_FIELDS)], float))
    return spans
