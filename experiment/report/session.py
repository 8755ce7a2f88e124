"""The report of one session."""

import json
from collections.abc import Sequence
from urllib.parse import quote

import numpy as np
import polars as pl

from experiment.report import plots, sections
from experiment.report.document import Document
from experiment.report.measures import Measures, Viewing, degrees, number
from experiment.report.scoring import add_scores
from experiment.report.sections import FORMATS, clock
from experiment.report.sittings import Sitting
from experiment.report.viewer import add_viewer

_MOST_MAPS = 6
_MOST_ROWS = 500
_ROUTINE = ["view", "device", "drift_check", "calibration_point", "calibration_done", "closed"]


def session_document(
    name: str,
    sitting: Sitting,
    seen: Sequence[Viewing],
    measures: Measures,
    link: tuple[str, str],
    remarks: Sequence[str],
) -> Document:
    """`link` is the text and file that the menu starts with. `remarks` say what was left out."""
    about = [
        *measures.distinct("protocol"),
        f"{sitting.started:%Y-%m-%d %H:%M}" if sitting.started else None,
        *(f"tracker: {tracker}" for tracker in measures.distinct("tracker")),
        sitting.software and f"recorded with gazelab {sitting.software}",
    ]
    document = Document(name, " · ".join(filter(None, about)), sections.GENERATOR)
    document.link(link[0], quote(link[1]))
    for remark in remarks:
        document.paragraph(remark, "bad")
    sections.add_damage(document, measures)
    if not seen:
        document.paragraph("This session shows no pages.", "warn")
        if sitting.simulated:
            document.paragraph("It is simulated.", "warn")
    else:
        if measures.pages["session_complete"].min() == 0:
            document.paragraph("This session did not reach its end.", "warn")
        sections.add_overview(document, measures)
        document.section("Pages")
        add_viewer(document, sitting, seen, name)
        sections.add_tasks(document, measures)
    sections.add_unusable(document, measures, whose=False)
    add_scores(document, measures)
    _add_calibration(document, measures, seen)
    _add_loss(document, measures)
    _add_timing(document, sitting, seen, measures)
    sections.add_notes(document, measures, whose=False)
    document.section("Questionnaire")
    answers = [(r["item"], r["value"]) for r in sitting.rows("responses") if not r.get("page")]
    document.table(pl.DataFrame(answers, ["Item", "Answer"], orient="row"))
    if seen:
        sections.add_methods(document, measures, sitting.credits)
    return document


def _add_calibration(document: Document, measures: Measures, seen: Sequence[Viewing]) -> None:
    document.section("Calibration")
    rows = measures.validations
    if not len(rows):
        if measures.distinct("tracker"):
            document.paragraph("No validation was recorded, so accuracy is unknown.", "warn")
        return
    worst = pl.col("accuracy_deg").filter(pl.col("x_px").is_not_null()).max()
    overall = rows.with_columns(worst=worst.over("validation", "eye")).filter(
        pl.col("x_px").is_null(), pl.col("accuracy_deg").is_not_null() | (pl.col("eye") == "both")
    )
    errors = {"Accuracy": "accuracy_deg", "Worst target": "worst", "Precision": "precision_deg"}
    document.table(
        overall.select(
            Validation="validation",
            Time=clock(),
            Eye="eye",
            **{f"{name} {degrees(measures.assumed)}": column for name, column in errors.items()},
            Loss="loss",
            Passed=pl.col("passed") == 1,
            Used=pl.col("used") == 1,
            Remarks=pl.when(eye="both").then("notes"),
        ),
        "Accuracy is the mean distance from gaze to the targets, and precision the RMS step "
        "between samples. A validation is used if pages followed it.",
        FORMATS,
    )
    if screen := next((one.page.screen for one in seen), None):
        maps = rows.filter(eye="both").drop_nulls(["x_px", "y_px"]).partition_by("validation")
        for targets in maps[-_MOST_MAPS:]:
            caption = f"Validation {targets['validation'][0]:g}: each target's error, to scale."
            caption += " The screen's size is assumed." * measures.assumed
            document.figure(plots.validation(targets, screen), caption)


def _add_loss(document: Document, measures: Measures) -> None:
    document.section("Loss and gaps")
    pages = measures.pages
    if measures.loss is None and not len(measures.gaps):
        return
    series = {
        "Loss (%)": 100 * pages["lost"] / pages["samples"],
        "Drift (°)": pages["drift_deg"],
        "Duration (s)": pages["duration_s"],
    }
    if len(pages) > 1 and (known := {name: one for name, one in series.items() if one.count()}):
        drift = " Drift is the error at the cross before the page." * ("Drift (°)" in known)
        if drift and not pages["measured"].min():
            drift += " Its degrees rest on an assumed screen."
        caption = f"Loss is the share of samples without gaze, blinks included.{drift}"
        document.figure(plots.course(pages, known), f"{caption} Grey pages are left out.")
    gaps = measures.gaps.sort("duration_ms", descending=True, nulls_last=True).head(_MOST_ROWS)
    named = {"Duration (ms)": "duration_ms", "Samples": "samples", "Reason": "reason"}
    part = f" These are the longest of {len(measures.gaps):,}." * (len(measures.gaps) > len(gaps))
    document.table(
        gaps.sort("session_ms").select(Time=clock(), Page="page", Gap="kind", **named),
        f"In an outage nothing was sent. Missing samples were counted but never came.{part}",
        FORMATS,
    )
    if not len(gaps) and measures.total("missing_samples") == 0:
        document.paragraph("The tracker never dropped out, and every sample it counted arrived.")


def _add_timing(
    document: Document, sitting: Sitting, seen: Sequence[Viewing], measures: Measures
) -> None:
    document.section("Timing")
    steps_ms = [np.diff(one.page.samples[:, 0]) for one in seen if one.page.samples is not None]
    series = {
        "Between samples, on pages": np.concatenate([[], *steps_ms]),
        "From a page's end to its labels": np.array(sitting.latencies_ms),
    }
    rows = [
        (name, len(values), *np.percentile(values, [0, 50, 95, 99, 100]).tolist())
        for name, values in series.items()
        if len(values)
    ]
    header = [
        "Time (ms)",
        "Number",
        "Least",
        "Median",
        "95th percentile",
        "99th percentile",
        "Most",
    ]
    document.table(pl.DataFrame(rows, header, orient="row"))
    log = [row for row in sitting.rows("log") if row["kind"] not in _ROUTINE]
    start = json.loads(next((r.get("details") for r in log if r["kind"] == "start"), None) or "{}")
    if start and not start.get("window"):
        virtual = ", on a virtual clock" if start.get("virtual_clock") else ""
        document.paragraph(f"The session ran with no window{virtual}, so no display was timed.")
    elif (dropped := measures.total("dropped_frames")) is not None:
        frame_s = number(start.get("frame_s"))
        rate = f" It refreshed at {1 / frame_s:.1f} Hz." if frame_s else ""
        pages = (measures.pages["dropped_frames"] > 0).sum()
        document.paragraph(f"The display missed {dropped:,} frame(s), on {pages} page(s).{rate}")
    events = [[row.get(n) for n in ("session_ms", "page", "kind", "details")] for row in log]
    kinds = {"session_ms": pl.Float64} | dict.fromkeys(["Page", "Event", "Details"], pl.String)
    table = pl.DataFrame(events[:_MOST_ROWS], kinds, orient="row")
    part = f" (the first {_MOST_ROWS} of {len(log):,})" * (len(log) > _MOST_ROWS)
    document.table(
        table.select(clock().alias("Time"), "Page", "Event", "Details"),
        f"Pauses, warnings, clock jumps and the operator's actions{part}",
        folded=True,
    )
