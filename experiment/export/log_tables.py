"""Tables of what happened in a session: responses, markers, calibrations, gaps and the rest."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from classify.quality import GAP_MS
from experiment.export.tables import PartData, SessionTables, frame
from tracker.samples import NO_COUNTER

Rows = Iterator[dict[str, Any]]
_IN_OTHER_TABLES = {
    "page",
    "page_end",
    "process",
    "page_columns",
    "page_gaze",
    "learnt",
    "labels",
    "response",
    "validation",
    "marker",
    "lost",
    "back",
    "note",
    "flag",
}
_NOT_DETAILS = ("kind", "t_s", "page", "memories", "buttons")


def log_tables(tables: SessionTables) -> dict[str, pl.DataFrame]:
    parts = tables.parts
    # Only the last answer to each question counts.
    responses = {(row["page"], row["item"]): row for part in parts for row in _responses(part)}
    made = {
        "responses": frame(responses.values(), "page item value", "rt_ms session_ms"),
        "markers": frame((r for part in parts for r in _markers(part)), "page text", "session_ms"),
        "calibrations": frame(
            _calibrations(tables),
            "eye notes geometry",
            "x_px y_px accuracy_deg precision_deg loss session_ms",
            "samples valid_samples validation passed",
        ),
        "gaps": frame(
            (row for part in parts for row in _gaps(part)),
            "page kind reason",
            "session_ms duration_ms",
            "samples",
        ),
        "notes": frame(_notes(tables), "page text", "session_ms"),
        "log": frame(
            (r for part in parts for r in _other_events(part)), "page kind details", "session_ms"
        ),
    }
    if tables.damage:
        made["damage"] = frame((damage._asdict() for damage in tables.damage), "file problem")
    return {name: tables.stamp(table) for name, table in made.items()}


def _responses(part: PartData) -> Rows:
    for event in part.events("response"):
        details = {name: value for name, value in event.items() if name not in ("kind", "t_s")}
        value = None if event["value"] is None else str(event["value"])
        yield details | {"value": value, "session_ms": part.session_ms(event["t_s"])}


def _markers(part: PartData) -> Rows:
    for notice in part.part.notices:
        if notice["kind"] == "marker":
            t_s = notice["t_s"]
            yield {
                "page": part.run.page_at(t_s),
                "text": notice["text"],
                "session_ms": part.session_ms(t_s),
            }


def _notes(tables: SessionTables) -> Rows:
    parts = {part.part.path.name: part for part in tables.parts}
    for note in tables.session.notes:
        if note["kind"] == "note":
            part, t_s = parts.get(note["part"]), note["t_s"]
            session_ms = part.session_ms(t_s) if part and t_s is not None else None
            yield {"page": note["page"], "text": note["text"], "session_ms": session_ms}


def _calibrations(tables: SessionTables) -> Rows:
    events = [(part, event) for part in tables.parts for event in part.events("validation")]
    for number, (part, event) in enumerate(events, 1):
        for row in event["rows"]:
            yield row | {
                "validation": number,
                "session_ms": part.session_ms(event["t_s"]),
                "notes": " ".join(event["notes"]) or None,
                "passed": int(event["passed"]),
                "geometry": "measured" if tables.session.screen.measured else "assumed",
            }


def _gaps(part: PartData) -> Rows:
    """Outages, whether or not they were reported, and samples that the counter skipped."""
    outages = part.run.outages
    last_s = max([part.end_s, *(notice["t_s"] for notice in part.part.notices)])
    for spell in outages.all:
        end_s = min(spell.end_s, last_s)
        yield _gap(part, "outage", spell.start_s, end_s) | {"reason": spell.reason}
    edges_s = np.concatenate([[part.origin_s], part.t_s, [part.end_s]])
    for index in np.flatnonzero(np.diff(edges_s) * 1000 > GAP_MS):
        span = edges_s[index], edges_s[index + 1]
        pages = [p.name for p in part.run.pages if p.onset_s < span[1] and span[0] < p.end_s]
        if pages and not outages.within_s(*span):
            found = {"page": pages[0], "reason": "no samples are stored"}
            yield _gap(part, "outage", *span) | found
    for t_s, seconds in part.run.sleeps:
        after = np.searchsorted(edges_s, t_s + GAP_MS / 2000, "right").clip(1, len(edges_s) - 1)
        if (edges_s[after] - edges_s[after - 1]) * 1000 <= GAP_MS:  # the clock slept too
            yield _gap(part, "outage", t_s, t_s + seconds) | {"reason": "the computer was asleep"}
    counter, clock = part.samples["counter"], part.samples["clock_run"]
    skipped = (np.diff(counter) > 1) & (counter[:-1] != NO_COUNTER) & (np.diff(clock) == 0)
    for index in np.flatnonzero(skipped):
        count = int(counter[index + 1] - counter[index] - 1)
        yield _gap(part, "missing", part.t_s[index], part.t_s[index + 1]) | {"samples": count}


def _gap(part: PartData, kind: str, start_s: float, end_s: float) -> dict[str, Any]:
    return {
        "page": part.run.page_at(start_s),
        "kind": kind,
        "session_ms": part.session_ms(start_s),
        "duration_ms": round(float(end_s - start_s) * 1000, 3),
    }


def _other_events(part: PartData) -> Rows:
    for event in sorted([*part.part.log, *part.part.notices], key=lambda event: event["t_s"]):
        if event["kind"] not in _IN_OTHER_TABLES:
            details = {name: value for name, value in event.items() if name not in _NOT_DETAILS}
            yield {
                "page": event.get("page") or part.run.page_at(event["t_s"]),
                "kind": event["kind"],
                "session_ms": part.session_ms(event["t_s"]),
                "details": json.dumps(details, ensure_ascii=False),
            }
