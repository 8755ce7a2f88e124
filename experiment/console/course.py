"""Where a session stands, built up from its log one event at a time."""

from dataclasses import dataclass, field
from typing import Any

from classify.page import Label
from experiment.session.stored import Event
from tracker.correction import Correction

_OPERATOR = {
    "pause": "Pause asked for",
    "resume": "Going on",
    "recalibrate": "Calibrating again",
    "skip": "Page skipped",
    "skip_block": "Rest of the block skipped",
    "abort": "Ended from the console",
    "escape": "Escape pressed in the participant's window",
    "accept_validation": "Validation accepted",
    "retry_validation": "Validation redone",
    "go_on_without_gaze": "Going on without gaze",
}
_PAUSES = {"operator": "Paused", "break": "Break", "tracker lost": "Waiting for the tracker"}


@dataclass
class ShownPage:
    name: str
    title: str
    columns: dict[str, Any]
    images: list[dict[str, Any]]
    """Its areas of interest, unless they are words."""
    ended: bool = False
    giveaway: str | None = None
    labels: list[Label] = field(default_factory=list)


@dataclass
class Run:
    """What starts afresh when a session is resumed."""

    view: Event | None = None
    page: ShownPage | None = None
    """While one is on the screen."""
    pause_wanted: bool = False
    correction: Correction | None = None
    ending: str | None = None


class Course:
    def __init__(self) -> None:
        self.run = Run()
        self.pages: dict[str, ShownPage] = {}
        self.planned_pages: int | None = None
        self.validation: dict[str, Any] | None = None
        self.drift: Event | None = None
        self.dropped_frames = 0

    def add(self, event: Event) -> None:
        run = self.run
        match event["kind"]:
            case "process":
                self.run = Run()
            case "start":
                self.planned_pages = event.get("planned_pages")
            case "view":
                run.view = event
            case "page":
                images = [aoi for aoi in event["aois"] if "item" in aoi]
                page = ShownPage(
                    event["page"], event.get("title", ""), {**event["columns"]}, images
                )
                run.page = self.pages[page.name] = page
            case "page_end":
                page, run.page = self.pages[event["page"]], None
                page.ended, page.giveaway = True, event["giveaway"]
                page.columns |= event["columns"]
            case "page_columns":
                self.pages[event["page"]].columns |= event["columns"]
            case "labels":
                self.pages[event["page"]].labels = [Label(*label) for label in event["labels"]]
            case "validation":
                self.validation = _overall(event)
            case "drift_check":
                self.drift = event
            case "dropped_frames":
                self.dropped_frames += event["frames"]
            case "correction":
                run.correction = event["affine"] and Correction(*event["affine"])
            case "operator" if event["action"] in ("pause", "resume"):
                run.pause_wanted = event["action"] == "pause"
            case "end":
                run.ending = event["reason"]

    def quality(self) -> dict[str, Any]:
        return {
            "pages": len(self.pages),
            "planned_pages": self.planned_pages,
            "gap_pages": sum(bool(page.columns.get("gap")) for page in self.pages.values()),
            "dropped_frames": self.dropped_frames,
            "validation": self.validation,
            "drift": self.drift,
            "ending": self.run.ending,
        }


def in_words(event: Event) -> tuple[str, str] | None:
    """The tone and text of an event that belongs in the operator's timeline."""
    match event["kind"]:
        case "start":
            return "plain", f"Started with {event['tracker']}"
        case "validation":
            accuracy_deg = _overall(event)["accuracy_deg"]
            error = "no gaze" if accuracy_deg is None else f"{accuracy_deg:.2f}°"
            tone, verdict = ("good", "passed") if event["passed"] else ("bad", "failed")
            return tone, f"Validation {verdict}: {error}"
        case "lost":
            return "bad", "Tracker lost"
        case "back":
            return "good", "Tracker back"
        case "warning":
            return "warn", event["text"][:1].upper() + event["text"][1:]
        case "pause":
            return "plain", _PAUSES.get(event["reason"], "Paused")
        case "operator" if event["action"] in _OPERATOR:
            return "plain", _OPERATOR[event["action"]]
        case "end":
            finished = event["reason"] == "finished"
            return ("good", "Finished") if finished else ("warn", "Ended early")
    return None


def _overall(validation: Event) -> dict[str, Any]:
    row = next(r for r in validation["rows"] if r["eye"] == "both" and r["x_px"] is None)
    measures = {name: row[name] for name in ("accuracy_deg", "precision_deg", "loss")}
    return {"passed": validation["passed"], **measures}
