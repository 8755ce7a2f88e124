"""The parts that a session's report and a study's have in common."""

import polars as pl

from experiment.report.document import Document, shown
from experiment.report.measures import Measures, number
from experiment.report.methods import counted, methods
from experiment.report.scoring import headline_scores

GENERATOR = "gazelab report"
INDEX = "index.html"
FORMATS = {"Loss": ".1%", "Minutes on pages": ",.1f", "Seconds": ",.1f"} | dict.fromkeys(
    [
        *("Rate (Hz)", "Fixation (ms)", "Fixations", "Samples", "Validation", "Duration (ms)"),
        *("Missing samples", "Dropped frames", "Response time (ms)"),
    ],
    ",.0f",
)


def clock(column: str = "session_ms") -> pl.Expr:
    """Minutes and seconds into the session."""
    seconds = (pl.col(column) // 1000).cast(pl.Int64)
    return pl.format("{}:{}", seconds // 60, (seconds % 60).cast(pl.String).str.zfill(2))


def add_overview(document: Document, measures: Measures, *first: tuple[str, str, str]) -> None:
    pages, calibration = measures.pages, measures.calibration
    simulated = pages.filter("simulated")["sitting"].n_unique()
    if simulated == pages["sitting"].n_unique():
        document.paragraph("Simulated data: the gaze or the answers are not a person's.", "warn")
        document.stamp = "simulated"
    elif simulated:
        pooled = counted(simulated, "simulated session")
        document.paragraph(f"Real data are pooled with {pooled}, as was asked for.", "warn")
        document.stamp = "partly simulated"
    if negative := measures.total("negative"):
        count = counted(negative, "page")
        document.paragraph(f"The duration of {count} is below zero, and taken as unknown.", "warn")
    tiles = [*first, ("Pages", shown(len(pages)), f"{measures.left_out.total():,} left out")]
    if (accuracy := number(calibration["accuracy_deg"].mean())) is not None:
        precision = shown(calibration["precision_deg"].mean())
        tiles.append(("Accuracy", f"{accuracy:.2f}°", f"precision {precision}°"))
    if measures.loss is not None:
        rate = measures.rate_hz or shown(None)
        tiles.append(("Loss", f"{measures.loss:.1%}", f"of samples, at {rate} Hz"))
    scores = headline_scores(measures)
    if not scores:
        each = shown(pages["fixations"].mean(), ".1f")
        tiles.append(("Fixations", shown(measures.total("fixations")), f"{each} a page"))
    tiles += [(name, shown(a), f"trivial answer: {shown(b)}") for name, (a, b) in scores.items()]
    document.tiles(tiles)


def summaries() -> dict[str, pl.Expr]:
    """Of a group of pages."""
    timed = pl.col("fixations").filter(pl.col("fixation_ms").is_not_null())
    return {
        "Pages": pl.len(),
        "Loss": (pl.col("lost").sum() / pl.col("samples").sum()).fill_nan(None),
        "Fixations": pl.col("fixations").mean(),
        "Fixation (ms)": (pl.col("fixation_ms").dot("fixations") / timed.sum()).fill_nan(None),
    }


def add_tasks(document: Document, measures: Measures) -> None:
    by_task = measures.pages.filter(status="").group_by(Task="task", maintain_order=True)
    document.table(
        by_task.agg(**summaries(), Seconds=pl.col("duration_s").mean()),
        "Without the pages that are left out. Fixations and seconds are means for a page.",
        FORMATS | {"Fixations": ",.1f"},
    )


def add_notes(document: Document, measures: Measures, whose: bool) -> None:
    document.section("Notes")
    first = [pl.col("sitting").alias("Session")] if whose else []
    notes = measures.notes.select(*first, Time=clock(), Page="page", Note="text")
    document.table(notes, "The operator's notes. One with no time was written afterwards.")
    flagged = measures.pages.filter(status="wrong task").select(*first, Page="page", Task="task")
    document.table(flagged, "Flagged by the operator as done under the wrong task, and not scored.")


def add_methods(document: Document, measures: Measures, credits: list[str]) -> None:
    document.section("Methods")
    document.paragraph(methods(measures), "quote")
    for credit in credits:
        document.paragraph(credit, "faint")
