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
    """Minutes and seconds into the session, or before it."""
    signed = (pl.col(column) / 1000).cast(pl.Int64)
    sign, seconds = pl.when(signed < 0).then(pl.lit("-")).otherwise(pl.lit("")), signed.abs()
    return pl.format("{}{}:{}", sign, seconds // 60, (seconds % 60).cast(pl.String).str.zfill(2))


def add_damage(document: Document, measures: Measures) -> None:
    for (name,), rows in measures.damage.group_by("sitting", maintain_order=True):
        faults = rows.select(
            pl.col("file").fill_null("a file") + " " + pl.col("problem").fill_null("is not whole")
        )
        document.paragraph(
            f"{name} is damaged, and only what is sound was read: {'; '.join(faults['file'])}.",
            "bad",
        )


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
    if unusable := measures.board.left_out:
        document.paragraph(unusable, "warn")
    tiles = [*first, ("Pages", shown(len(pages)), f"{measures.left_out:,} left out")]
    if (accuracy := number(calibration["accuracy_deg"].mean())) is not None:
        precision = shown(calibration["precision_deg"].mean())
        over = counted(int(calibration["validations"].sum()), "validation") + " used"
        if len(calibration) > 1:
            over = f"{len(calibration):,} sessions' means"
        name = "Accuracy, on an assumed screen" if measures.assumed else "Accuracy"
        tiles.append((name, f"{accuracy:.2f}°", f"mean of {over}; precision {precision}°"))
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


def add_unusable(document: Document, measures: Measures, whose: bool) -> None:
    document.section("Unusable pages")
    because = pl.col("status").str.strip_prefix("unusable: ")
    document.table(
        measures.pages.filter(usable=0).select(
            *_session(whose), Page="page", Task="task", Because=because
        ),
        "These pages are shown, but count in no score.",
    )


def _session(whose: bool) -> list[pl.Expr]:
    return [pl.col("sitting").alias("Session")] if whose else []


def add_notes(document: Document, measures: Measures, whose: bool) -> None:
    document.section("Notes")
    notes = measures.notes.select(*_session(whose), Time=clock(), Page="page", Note="text")
    document.table(notes, "The operator's notes. One with no time was written afterwards.")


def add_methods(document: Document, measures: Measures, credits: list[str]) -> None:
    document.section("Methods")
    document.paragraph(methods(measures), "quote")
    for credit in credits:
        document.paragraph(credit, "faint")
