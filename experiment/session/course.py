"""What happened in a session, built up one event at a time.

This is the only interpreter of a session's log. The running session feeds it as it logs, and
`stored.Session` feeds it from the files.
"""

import re
from dataclasses import dataclass, field
from math import inf
from statistics import fmean
from typing import Any

import numpy as np

from classify.page import Floats, Label, to_ms
from classify.quality import GAP_MS, Coverage, Limits, coverage, verdict
from classify.scoreboard import Scoreboard
from tracker.correction import Correction
from tracker.recording.lines import LOST, Event
from tracker.recording.seal import checksum

GAZE_FIELDS = ("t_s", "x_px", "y_px", "counter")
"""What a page is judged on, as the tracker gave it."""
_PAGE_MARKER = re.compile(r"page (s\d+p\d+) (start|end)")
_CUT_OFF = {"ended_by": "crash", "complete": 0}
_LAST_ANSWER: dict[tuple[Any, Any], str] = {
    **{("reading", way): "c_score" for way in ("reading", "skimming", "scanning", "proofreading")},
    ("viewing-tasks", "object_search"): "answer",
    ("viewing-tasks", "saliency_search"): "answer",
    ("viewing-tasks", "explicit_judgement"): "click_x",
}
_NEEDED = {
    "response": {"page", "item", "value"},
    "validation": {"passed", "rows", "notes"},
    "start": {"tracker", "memories"},
    "view": {"name"},
}
"""The keys that others read, beyond those that are read here."""


def page_name(session: int, number: int) -> str:
    return f"s{session}p{number:02}"


def page_marker(page: str, edge: str) -> str:
    """The text that marks a page's start or end in the recording and for the tracker."""
    return f"page {page} {edge}"


@dataclass
class Spell:
    start_s: float
    end_s: float = inf
    reason: str | None = None

    def within_s(self, start_s: float, end_s: float) -> float:
        return max(min(self.end_s, end_s) - max(self.start_s, start_s), 0)


@dataclass
class Spells:
    """The times during which something was so."""

    all: list[Spell] = field(default_factory=list)

    @property
    def now(self) -> Spell | None:
        return self.all[-1] if self.all and self.all[-1].end_s == inf else None

    def begin(self, t_s: float, reason: str | None = None) -> None:
        self.end(t_s)
        self.all.append(Spell(t_s, reason=reason))

    def end(self, t_s: float) -> None:
        if spell := self.now:
            spell.end_s = t_s

    def within_s(self, start_s: float, end_s: float) -> float:
        return sum(spell.within_s(start_s, end_s) for spell in self.all)


@dataclass
class ShownPage:
    name: str
    run: "Run" = field(repr=False)
    onset_s: float
    columns: dict[str, Any]
    title: str = ""
    aois: list[dict[str, Any]] = field(default_factory=list)
    ended_s: float | None = None
    giveaway: str | None = None
    validation: Event | None = None
    """The one that it was recorded under."""
    given: list[Label] = field(default_factory=list)
    labelled_samples: int | None = None
    learnt_from: bool = False
    gaze: Coverage | None = None
    """None until its samples have been looked at."""
    gaze_checksum: int = 0
    seen_live: tuple[int, int] | None = None
    """How many samples the running session had of it, and their checksum."""
    damaged: bool = False
    awaits: str | None = None
    """In format 1, the column that the answer to its last question adds."""

    @property
    def end_s(self) -> float:
        """A page that was cut off lasts to the end of what was recorded."""
        return max(self.run.last_s, self.onset_s) if self.ended_s is None else self.ended_s

    @property
    def duration_ms(self) -> float:
        return float(to_ms(self.end_s, self.onset_s))

    @property
    def labels(self) -> list[Label]:
        """None if a crash left only those that were given before all its gaze had arrived."""
        stale = self.gaze and self.labelled_samples not in (None, self.gaze.samples)
        return [] if stale and not self.damaged else self.given

    @property
    def aoi_rows(self) -> list[dict[str, Any]]:
        return [
            aoi if "text" in aoi else aoi | {"giveaway": int(str(aoi["aoi"]) == self.giveaway)}
            for aoi in self.aois
        ]

    def take_gaze(self, samples: Floats) -> None:
        """A row of `GAZE_FIELDS` for each of its samples."""
        t_s, x_px, _, counter = samples.T
        self.gaze = coverage(to_ms(t_s, self.onset_s), x_px, self.duration_ms, counter)
        self.gaze_checksum = checksum(np.nan_to_num(samples, nan=-1).tobytes())


@dataclass
class Run:
    """One run of the program, with a clock of its own. Each `resume` is a further one."""

    pages: list[ShownPage] = field(default_factory=list)
    page: ShownPage | None = None
    """While one is on the screen."""
    view: Event | None = None
    pause_wanted: bool = False
    corrections: list[tuple[float, Correction | None]] = field(default_factory=list)
    outages: Spells = field(default_factory=Spells)
    """As the acquisition process saw them."""
    stops: Spells = field(default_factory=Spells)
    """When the session itself had no gaze."""
    hidden: Spells = field(default_factory=Spells)
    sleeps: list[tuple[float, float]] = field(default_factory=list)
    """When the computer fell asleep, and for how many seconds."""
    marked: dict[str, dict[str, float]] = field(default_factory=dict)
    """Each page's start and end by the recording's markers, which outlive a damaged log."""
    last_s: float = -inf
    """Of its log and, once they have been looked at, its samples."""
    ending: str | None = None

    @property
    def correction(self) -> Correction | None:
        return self.corrections[-1][1] if self.corrections else None

    def page_at(self, t_s: float) -> str | None:
        return next((p.name for p in self.pages if p.onset_s <= t_s < p.end_s), None)


class Course:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.runs: list[Run] = []
        self.by_name: dict[str, ShownPage] = {}
        self.flagged: set[str] = set()
        self.ratings: dict[str, Any] = {}
        """The answers that belong to no page."""
        self.planned_pages: int | None = None
        self.validation: Event | None = None
        self.drift: Event | None = None
        self.dropped_frames = 0

    @property
    def run(self) -> Run:
        return self.runs[-1] if self.runs else Run()

    @property
    def pages(self) -> list[ShownPage]:
        return [page for run in self.runs for page in run.pages]

    @property
    def finished(self) -> bool:
        return any(run.ending == "finished" for run in self.runs)

    @property
    def accuracy_deg(self) -> float | None:
        """The mean over the validations that pages were recorded under."""
        used = {id(page.validation): page.validation for page in self.pages}
        errors = [overall(event)["accuracy_deg"] for event in used.values() if event]
        known = [error for error in errors if error is not None]
        return fmean(known) if known else None

    def row(self, page: ShownPage) -> dict[str, Any]:
        """What the `pages` table says of it, with the verdict."""
        span, run = (page.onset_s, page.end_s), page.run
        row = {**page.columns, **(page.gaze._asdict() if page.gaze else {})}
        asleep_s = sum(seconds for t_s, seconds in run.sleeps if span[0] <= t_s < span[1])
        if asleep_s:  # on some systems, the clock stands still meanwhile
            row["longest_gap_ms"] = max(row.get("longest_gap_ms", 0), 1000.0 * asleep_s)
        row |= {
            "gap": int(run.outages.within_s(*span) > 0 or row.get("longest_gap_ms", 0) > GAP_MS),
            "hidden_ms": round(1000.0 * run.hidden.within_s(*span), 3),
            "wrong_task": int(page.name in self.flagged),
            "damaged": int(page.damaged),
            "learnt_from": int(page.learnt_from),
        }
        return row | verdict(row, self.limits)

    def scoreboard(self) -> Scoreboard:
        """Of the pages whose gaze has been looked at."""
        board = Scoreboard()
        for page in self.pages:
            if page.gaze:
                board.add(self.row(page), page.aoi_rows, page.labels)
        return board

    def add(self, event: Event) -> bool:
        """An event of the log. False if it stands for lost lines, or makes no sense."""
        try:
            if event["kind"] != LOST and _NEEDED.get(event["kind"], set()) <= event.keys():
                self.run.last_s = max(self.run.last_s, event["t_s"])
                self._follow(event, event["t_s"])
                return True
        except (LookupError, TypeError, ValueError, StopIteration):
            pass
        if self.run.page:
            self.run.page.damaged = True
        return False

    def add_notice(self, notice: Event) -> bool:
        """One of the recording's. False if it stands for lost lines, or makes no sense."""
        try:
            t_s = float(notice["t_s"])
            if notice["kind"] == "lost":
                self.run.outages.begin(t_s, notice["reason"])
            elif notice["kind"] == "back":
                self.run.outages.end(t_s)
            elif notice["kind"] == "marker" and (found := _PAGE_MARKER.fullmatch(notice["text"])):
                self.run.marked.setdefault(found[1], {})[found[2]] = t_s
        except (LookupError, TypeError, ValueError):
            return False
        return True

    def add_note(self, note: Event) -> bool:
        """One of the operator's. False if it stands for lost lines, or makes no sense."""
        needed = {
            "page",
            "part",
            "t_s",
            "written",
            "wrong_task" if note["kind"] == "flag" else "text",
        }
        if not needed <= note.keys():
            return False
        if note["kind"] == "flag":
            (self.flagged.add if note["wrong_task"] else self.flagged.discard)(note["page"])
        return True

    def recover_pages(self) -> None:
        """From the markers, the times of the run's pages that a damaged log lacks."""
        for name, edges in self.run.marked.items():
            if "start" in edges:
                page = self._page(name)
                if page.ended_s is None and "end" in edges:
                    page.ended_s, page.damaged = edges["end"], True
        self.run.pages.sort(key=lambda page: page.onset_s)

    def add_page(self, page: ShownPage) -> ShownPage:
        page.run.pages.append(page)
        self.by_name[page.name] = page
        return page

    def _page(self, name: str) -> ShownPage:
        if name in self.by_name:
            return self.by_name[name]
        onset_s = self.run.marked[name]["start"]
        return self.add_page(ShownPage(name, self.run, onset_s, {"complete": 0}, damaged=True))

    def _follow(self, event: Event, t_s: float) -> None:
        run = self.run
        match event["kind"]:
            case "start":
                self.planned_pages = event.get("planned_pages")
            case "view":
                run.view = event
            case "page":
                self._begin_page(event, t_s)
            case "page_end":
                page, run.page = self._page(event["page"]), None
                page.columns |= event["columns"]
                page.ended_s, page.giveaway = t_s, event.get("giveaway")
            case "page_columns":
                page = self._page(event["page"])
                page.columns |= event["columns"]
                if page.awaits in page.columns:
                    page.columns["questions_left"] = 0
            case "page_gaze":
                self._page(event["page"]).seen_live = event["samples"], event["checksum"]
            case "labels":
                page = self._page(event["page"])
                page.given = [Label(*label) for label in event["labels"]]
                page.labelled_samples = event.get("samples")
            case "learnt":
                self._page(event["page"]).learnt_from = True
            case "response" if event["page"] is None:
                self.ratings[event["item"]] = event["value"]
            case "validation":
                overall(event)
                self.validation = event
            case "drift_check":
                self.drift = event
            case "dropped_frames":
                self.dropped_frames += event["frames"]
            case "correction":
                self._correct(t_s, event["affine"])
            case "gaze_stopped":
                run.stops.begin(t_s, event["reason"])
                if "seconds" in event:
                    run.sleeps.append((t_s, float(event["seconds"])))
            case "gaze_resumed":
                run.stops.end(t_s)
            case "hidden":
                run.hidden.begin(t_s)
            case "shown":
                run.hidden.end(t_s)
            case "operator" if event["action"] in ("pause", "resume"):
                run.pause_wanted = event["action"] == "pause"
            case "end":
                run.ending = event["reason"]

    def _begin_page(self, event: Event, t_s: float) -> None:
        run, passed = self.run, self.validation and int(self.validation["passed"])
        columns = {"validation_passed": passed, **event["columns"], **_CUT_OFF}
        aois = [aoi | {"aoi": aoi["aoi"]} for aoi in event["aois"]]
        page = ShownPage(event["page"], run, t_s, columns, event.get("title", ""), aois)
        page.validation = self.validation
        if "correction" in event:
            self._correct(t_s, event["correction"])
        else:  # format 1, whose models learnt from every page, and which counted no questions
            page.learnt_from = True
            page.awaits = _LAST_ANSWER.get((columns.get("scenario"), columns.get("condition")))
            if page.awaits:
                columns["questions_left"] = 1
        if run.page:  # the line that ended it is lost
            run.page.damaged = True
            run.page.ended_s = run.marked.get(run.page.name, {}).get("end", t_s)
        run.page = self.add_page(page)

    def _correct(self, t_s: float, affine: list[float] | None) -> None:
        correction = Correction(*affine) if affine else None
        if correction != self.run.correction:
            self.run.corrections.append((t_s, correction))


def overall(validation: Event) -> dict[str, Any]:
    """A validation's result for both eyes and all targets."""
    row = next(r for r in validation["rows"] if r["eye"] == "both" and r["x_px"] is None)
    measures = {name: row[name] for name in ("accuracy_deg", "precision_deg", "loss")}
    return {"passed": validation["passed"], **measures}
