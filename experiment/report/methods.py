"""A methods paragraph that states what was measured, and nothing that was not."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

import numpy as np
import polars as pl

from classify.scores import ClassScores
from experiment.report.document import shown
from experiment.report.measures import Measures
from tracker.screen import ASSUMED_DISTANCE_MM, ASSUMED_WIDTH_MM

_TRACKERS = {
    "gazepoint": "a Gazepoint tracker",
    "eyelink": "an EyeLink tracker",
    "tobii": "a Tobii tracker",
    "facelab": "a faceLAB tracker",
    "lsl": "a Lab Streaming Layer stream",
    "pygaze": "a tracker run through PyGaze",
    "replay": "a replayed recording",
    "mouse": "the mouse",
    "sim": "gazelab's simulator",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def methods(measures: Measures) -> str:
    parts = (_design, _apparatus, _quality, _events, _labels)
    return " ".join(sentence for part in parts for sentence in part(measures))


def _spread(values: pl.Series, unit: str) -> str:
    """The mean of sessions' values, with their spread if there are several."""
    known = values.drop_nulls().to_numpy()
    mean = f"{known.mean():.2f}{unit}"
    if len(known) < 2:
        return mean
    return (
        f"{mean} (mean of {len(known)} sessions, SD {known.std(ddof=1):.2f}, "
        f"range {known.min():.2f} to {known.max():.2f})"
    )


def _design(measures: Measures) -> Iterator[str]:
    pages = measures.pages
    sessions, simulated = (p["sitting"].n_unique() for p in (pages, pages.filter("simulated")))
    kind = "simulated participant" if simulated == sessions else "participant"
    protocols = listed(measures.distinct("protocol"))
    # Tables need not say how many sessions there were, and then a sitting bears only the ID.
    numbered = (pages["sitting"] != pages["participant"]).any()
    yield (
        f"{counted(pages['participant'].n_unique(), kind)} viewed {counted(len(pages), 'page')}"
        + (f" in {counted(sessions, 'session')}" if numbered else "")
        + (f" (protocol: {protocols})." if protocols else ".")
    )
    if simulated == sessions:
        yield "These data are simulated, and say nothing about people."
    elif simulated:
        yield f"The figures pool real data with {counted(simulated, 'simulated session')}."
    if damaged := measures.damage["sitting"].n_unique():
        yield f"The files of {counted(damaged, 'session')} were damaged, and read only in part."
    if unusable := measures.board.left_out:
        yield f"The analysis {unusable[0].lower()}{unusable[1:]}"
    if practice := len(pages.filter(status="practice")):
        yield f"Practice took {counted(practice, 'page')}, which the analysis left out."


def _apparatus(measures: Measures) -> Iterator[str]:
    rate = measures.rate_hz
    trackers = listed([_TRACKERS.get(name, name) for name in measures.distinct("tracker")])
    if trackers or rate:
        source = f" from {trackers}" if trackers else ""
        yield f"Gaze was sampled{source}{f' at a measured {rate} Hz' if rate else ''}."
    screens = measures.distinct("screen")
    if len(screens) > 3:
        yield f"There were {len(screens)} different display geometries."
    elif screens:
        yield f"The display was {'; or '.join(screens)}."
    in_degrees = len(measures.calibration) or measures.total("samples")
    if in_degrees and not measures.pages["measured"].min():
        yield (
            "Where the display was not measured, degrees assume one "
            f"{ASSUMED_WIDTH_MM:g} mm wide, seen from {ASSUMED_DISTANCE_MM:g} mm."
        )


def _quality(measures: Measures) -> Iterator[str]:
    calibration = measures.calibration
    names = {"accuracy_deg": "accuracy", "precision_deg": "precision (RMS between samples)"}
    found = [
        f"{name} was {_spread(calibration[column], '°')}"
        for column, name in names.items()
        if calibration[column].count()
    ]
    if found:
        yield f"In the validations that preceded the pages, {listed(found)}."
    used = measures.validations.filter(used=1, passed=0).unique(["sitting", "validation"])
    if len(used):
        yield f"Recording went on after {counted(len(used), 'failed validation')}."
    if measures.loss is not None:
        samples = counted(measures.total("samples") or 0, "sample")
        yield f"Of {samples} recorded during pages, {measures.loss:.1%} held no gaze."
    if missing := measures.total("missing_samples"):
        yield f"A further {counted(missing, 'sample')} never arrived."
        if measures.loss is not None and (arrived := measures.total("samples")):
            sent = arrived + missing
            yield (
                f"So of the {sent:,.0f} that the tracker counted, {missing / sent:.1%} never "
                f"arrived and {measures.loss * arrived / sent:.1%} arrived without gaze."
            )
    if len(outages := measures.gaps.filter(kind="outage")):
        seconds = float(outages["duration_ms"].sum()) / 1000
        yield f"The tracker dropped out {counted(len(outages), 'time')}, for {seconds:.1f} s."
    if dropped := measures.total("dropped_frames"):
        yield f"The display missed {counted(dropped, 'frame')} during pages."


def _events(measures: Measures) -> Iterator[str]:
    pages = measures.pages.filter(pl.col("fixations") > 0)
    if pages["samples"].count():
        yield f"Fixations were detected by the neural network of gazelab {version('gazelab')}."
    if pages["samples"].has_nulls():
        yield "For pages without samples, fixations were taken as the data set gives them."
    if len(timed := pages.filter(status="").drop_nulls("fixation_ms")):
        mean_ms = np.average(timed["fixation_ms"], weights=timed["fixations"])
        count = counted(int(timed["fixations"].sum()), "fixation")
        yield f"The analysed pages held {count}, lasting {mean_ms:.0f} ms on average."


def _labels(measures: Measures) -> Iterator[str]:
    for title, one in measures.board.image_scores().items():
        yield (
            f"{'Over' if title.startswith('all') else 'Scored'} {title} (n = {one.images:,}), "
            f"targets were labelled with precision {shown(one.precision)}, recall "
            f"{shown(one.recall)} and F1 {shown(one.f1)}, against F1 {shown(one.trivial_f1)} for "
            "calling every image a target."
        )
    for label, scores in measures.board.page_scores().items():
        if isinstance(scores, ClassScores):
            result = (
                f"balanced accuracy {scores.balanced_accuracy:.2f} (chance {scores.chance:.2f})"
            )
        else:
            result = (
                f"a mean absolute error of {scores.mean_error:.2f} "
                f"({scores.trivial_mean_error:.2f} for always giving the mean)"
            )
        yield f"Over {counted(scores.pages, 'page')}, {label} was labelled with {result}."
