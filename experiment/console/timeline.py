"""A session's events in words, as the operator's timeline."""

from datetime import datetime, timedelta

from experiment.session.course import overall
from experiment.session.stored import Session
from tracker.recording.lines import Event

Entry = tuple[datetime, str, str]
"""When, the tone, and the text."""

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
    "accept_calibration": "Calibration accepted, though it failed",
    "retry_calibration": "Calibration redone",
    "go_on_without_gaze": "Going on without gaze",
    "go_on_hidden": "Going on with the window covered",
}
_PAUSES = {
    "operator": "Paused",
    "break": "Break",
    "tracker lost": "Waiting for the tracker",
    "hidden": "Waiting for the window",
    "no eyes": "Waiting for the eyes",
}
_STOPS = {"no eyes": "Eyes not found", "asleep": "The computer was asleep"}


def timeline(session: Session) -> list[Entry]:
    entries = [(datetime.fromisoformat(note["written"]), *_note(note)) for note in session.notes]
    for part in (part for part in session.parts if part.log):
        began = datetime.fromisoformat(part.recording.header["started"])
        epoch = began - timedelta(seconds=part.log[0]["t_s"])
        outages = (notice for notice in part.notices if notice["kind"] in ("lost", "back"))
        for event in (*part.log, *outages):
            if said := in_words(event):
                entries.append((epoch + timedelta(seconds=event["t_s"]), *said))
    return sorted(entries, key=lambda entry: entry[0])


def _note(note: Event) -> tuple[str, str]:
    if note["kind"] != "flag":
        return "note", note["text"]
    done = "flagged as the wrong task" if note["wrong_task"] else "unflagged"
    return "plain", f"{note['page']} {done}"


def in_words(event: Event) -> tuple[str, str] | None:
    """The tone and text of an event that belongs in the operator's timeline."""
    match event["kind"]:
        case "start":
            return "plain", f"Started with {event['tracker']}"
        case "validation":
            accuracy_deg = overall(event)["accuracy_deg"]
            error = "no gaze" if accuracy_deg is None else f"{accuracy_deg:.2f}°"
            tone, verdict = ("good", "passed") if event["passed"] else ("bad", "failed")
            return tone, f"Validation {verdict}: {error}"
        case "lost":
            return "bad", "Tracker lost"
        case "back":
            return "good", "Tracker back"
        case "gaze_stopped":
            return "bad", _STOPS.get(event["reason"], "Gaze stopped")
        case "gaze_resumed":
            return "good", "Gaze is back"
        case "hidden":
            return "bad", "The participant's window was covered"
        case "shown":
            return "good", "The participant's window is on show again"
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
