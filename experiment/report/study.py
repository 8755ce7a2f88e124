"""The report of a study: its participants side by side, and their pooled results."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

import polars as pl

from experiment.report import plots, sections
from experiment.report.document import Document, shown
from experiment.report.measures import Measures, Row, degrees
from experiment.report.methods import counted, listed
from experiment.report.scoring import add_scores, headline_scores
from experiment.report.sections import FORMATS
from experiment.report.shared_pages import SharedPages


class Reported(NamedTuple):
    """What is kept of a session once its own report is written."""

    name: str
    file: str
    participant: str
    simulated: bool
    date: str | None
    credits: list[str]
    measures: Measures


def study_document(
    folder: str, reported: Sequence[Reported], shared: SharedPages, remarks: Sequence[str]
) -> Document:
    """`remarks` say what was left out."""
    measures = Measures.pooled([one.measures for one in reported])
    dates = sorted({one.date for one in reported if one.date})
    people = len({one.participant for one in reported})
    title = f"{listed(measures.distinct('protocol')) or folder}: {counted(people, 'participant')}"
    about = [f"Study in the folder {folder}", " to ".join(sorted({*dates[:1], *dates[-1:]}))]
    document = Document(title, " · ".join(filter(None, about)), sections.GENERATOR)
    for remark in remarks:
        document.paragraph(remark, "bad")
    sections.add_damage(document, measures)
    if len(measures.pages):
        sections.add_overview(
            document, measures, ("Participants", shown(people), counted(len(reported), "session"))
        )
    document.section("Sessions")
    document.table(
        pl.DataFrame(
            [_session_row(one, measures.assumed) for one in reported], infer_schema_length=None
        ),
        "Each name opens that session's report, and each heading sorts. Accuracy and precision "
        "are means over the validations that pages followed.",
        FORMATS,
        links=[quote(one.file) for one in reported],
    )
    if len(measures.pages):
        _add_participants(document, reported)
        document.section("Tasks")
        sections.add_tasks(document, measures)
        add_scores(document, measures)
        shared.add_to(document)
    sections.add_unusable(document, measures, whose=True)
    sections.add_notes(document, measures, whose=True)
    if len(measures.pages):
        credits = sorted({credit for one in reported for credit in one.credits})
        sections.add_methods(document, measures, credits)
    return document


def _session_row(one: Reported, any_assumed: bool) -> Row:
    measures, pages = one.measures, one.measures.pages
    ended = pages["session_complete"].min()
    state = ["simulated"] * one.simulated + ["unfinished"] * (ended == 0)
    state += ["damaged"] * bool(len(measures.damage))
    screen = "assumed" if measures.assumed else "measured"
    return {
        "Session": one.name,
        "Date": one.date,
        "State": ", ".join(state) or None,
        "Pages": len(pages),
        "Left out": measures.left_out,
        "Minutes on pages": float(pages["duration_s"].sum()) / 60 or None,
        "Accuracy (°)": measures.calibration["accuracy_deg"].mean(),
        "Precision (°)": measures.calibration["precision_deg"].mean(),
        "Screen": screen if any_assumed and len(measures.calibration) else None,
        "Rate (Hz)": pages["rate_hz"].median(),
        "Loss": measures.loss,
        "Gaps": None if ended is None and not len(measures.gaps) else len(measures.gaps),
        "Dropped frames": measures.total("dropped_frames"),
    }


def _add_participants(document: Document, reported: Sequence[Reported]) -> None:
    document.section("Participants")
    own: defaultdict[str, list[Measures]] = defaultdict(list)
    mixed = len({one.simulated for one in reported}) > 1
    for one in reported:
        own[one.participant + " (simulated)" * (mixed and one.simulated)].append(one.measures)
    people = {name: Measures.pooled(parts) for name, parts in own.items()}
    scores = [headline_scores(one) for one in people.values()]
    table = pl.concat(
        one.pages.filter(status="").select(Participant=pl.lit(name), **sections.summaries())
        for name, one in people.items()
    )
    accuracy = [one.calibration["accuracy_deg"].mean() for one in people.values()]
    quality = {
        f"Accuracy {degrees(any(one.assumed for one in people.values()))}": pl.Series(
            accuracy, dtype=pl.Float64
        ),
        "Loss (%)": table["Loss"] * 100,
        "Fixation (ms)": table["Fixation (ms)"],
    }
    panels = {name: plots.Panel(one.to_list()) for name, one in quality.items() if one.count()}
    titles = list(dict.fromkeys(title for one in scores for title in one))
    for title in titles:
        values, trivial = zip(*(one.get(title, (None, None)) for one in scores), strict=True)
        panels[title] = plots.Panel(values, trivial)
        table = table.with_columns(
            pl.Series(title, values, pl.Float64),
            pl.Series(f"{title} (trivial)", trivial, pl.Float64),
        )
    if not titles:
        panels["Fixations on a page"] = plots.Panel(table["Fixations"].to_list())
    if len(people) > 1:
        marks = " Orange marks are the scores of a trivial answer." if titles else ""
        document.figure(
            plots.side_by_side(list(people), panels), f"Each dot is a participant.{marks}"
        )
    document.table(
        table,
        "Over each participant's sessions, without the pages that are left out. "
        "Fixations are the mean for a page.",
        FORMATS | {"Fixations": ",.1f"},
    )
