"""A run's gaze and eye movements, as BIDS physiological recordings."""

from pathlib import Path
from typing import Any

import polars as pl

from classify.study.tables import Study
from experiment.export.bids.dataset import write_json, write_tsv

_MOVEMENTS = {"fixations": "fixation", "saccades": "saccade", "blinks": "blink"}
_MAKERS = {"gazepoint": "Gazepoint", "eyelink": "SR Research", "facelab": "Seeing Machines"}
_PUPILS = {
    "mm": {"Description": "Pupil diameter.", "Units": "mm"},
    "au": {"Description": "Pupil area or diameter, as the tracker gave it.", "Units": "arbitrary"},
}
_COLUMNS = {
    "timestamp": {"Description": "Time since the session began.", "Units": "ms"},
    "x_coordinate": {"Description": "Gaze, from the left of the screen.", "Units": "pixel"},
    "y_coordinate": {"Description": "Gaze, from the top of the screen.", "Units": "pixel"},
}
_EVENT_COLUMNS = {
    "onset": {"Description": "When it began, on the scale of timestamp.", "Units": "ms"},
    "duration": {"Description": "How long it lasted.", "Units": "s"},
    "trial_type": {"Description": "fixation, saccade or blink, as detected by gazelab."},
    "message": {"Description": "A marker's text."},
}


def write_physio(tables: Study, about: dict[str, Any], frame: dict[str, str], stem: Path) -> None:
    """`frame` names the coordinate system."""
    samples = tables["samples"]
    if not samples["session_ms"].is_sorted():
        samples = samples.sort("session_ms", maintain_order=True)
    numbers = {c.name for c in samples if c.dtype.is_numeric() and c.null_count() < len(c)}
    eyes = [eye for eye in ("left", "right") if {f"{eye}_x_px", f"{eye}_y_px"} <= numbers]
    shared = about | frame | _timing(samples["session_ms"]) | _tracker(tables)
    recordings = [("", eyes[0] if len(eyes) == 1 else "cyclopean")]
    recordings += [(f"{eye}_", eye) for eye in eyes if len(eyes) == 2]
    for number, (prefix, eye) in enumerate(recordings, 1):
        columns = {
            "timestamp": pl.col("session_ms"),
            "x_coordinate": pl.col(f"{prefix}x_px"),
            "y_coordinate": pl.col(f"{prefix}y_px"),
        }
        described = dict(_COLUMNS)
        for unit, description in _PUPILS.items():
            sides = ("left", "right") if eye == "cyclopean" else (eye,)
            if sizes := [name for side in sides if (name := f"{side}_pupil_{unit}") in numbers]:
                columns["pupil_size"] = pl.mean_horizontal(sizes).round(5)
                described["pupil_size"] = description
                break
        sidecar = shared | _accuracy(tables, eye if prefix else "both") | described
        sidecar |= {"Columns": list(columns), "RecordedEye": eye}
        if not prefix and "raw_x_px" in numbers:
            sidecar["RawDataFilters"] = "An affine correction, fitted to a validation."
        name = f"{stem.name}_recording-eye{number}_physio"
        write_tsv(samples.select(**columns), stem.with_name(f"{name}.tsv.gz"))
        write_json(sidecar, stem.with_name(f"{name}.json"))
    _write_movements(tables, about, stem)


def _timing(session_ms: pl.Series) -> dict[str, Any]:
    """The rate is measured, without the gaps; a tracker's nominal rate is often off."""
    steps_ms = session_ms.diff().drop_nulls()
    usual = steps_ms.filter(steps_ms <= 2 * (steps_ms.quantile(0.75) or 0))
    return {
        "SamplingFrequency": round(1000 * len(usual) / usual.sum(), 3) if usual.sum() else 1,
        "StartTime": round(session_ms[0] / 1000, 6),
        "PhysioType": "eyetrack",
    }


def _tracker(tables: Study) -> dict[str, Any]:
    maker = _MAKERS.get(tables["pages"].row(0, named=True).get("tracker", ""))
    return {"Manufacturer": maker} if maker else {}


def _accuracy(tables: Study, eye: str) -> dict[str, Any]:
    """Over the targets of the session's last validation."""
    rows = tables.get("calibrations", pl.DataFrame())
    if not {"eye", "x_px", "accuracy_deg", "validation"} <= set(rows.columns):
        return {}
    if "geometry" in rows.columns and "assumed" in rows["geometry"]:
        return {}  # such degrees rest on a guess, which the sidecar has no way to say
    last = pl.col("validation") == pl.col("validation").max()
    targets = rows.filter(last, pl.col("x_px").is_not_null(), eye=eye)
    errors_deg = targets["accuracy_deg"].cast(pl.Float64).drop_nans().drop_nulls().to_list()
    if not errors_deg:
        return {}
    return {
        "AverageCalibrationError": round(sum(errors_deg) / len(errors_deg), 3),
        "MaximalCalibrationError": round(max(errors_deg), 3),
    }


def _write_movements(tables: Study, about: dict[str, Any], stem: Path) -> None:
    starts = tables["pages"].select("page", start_ms="session_ms")
    parts = [
        tables[name]
        .join(starts, on="page")
        .select(
            onset=(pl.col("start_ms") + pl.col("onset_ms")).round(3),
            duration=(pl.col("duration_ms") / 1000).round(6),
            trial_type=pl.lit(kind),
            message=pl.lit(None, pl.String),
        )
        for name, kind in _MOVEMENTS.items()
        if name in tables and {"onset_ms", "duration_ms"} <= set(tables[name].columns)
    ]
    if "markers" in tables and {"session_ms", "text"} <= set(tables["markers"].columns):
        parts.append(tables["markers"].select(onset="session_ms", message="text"))
    if not sum(map(len, parts)):
        return
    events = pl.concat(parts, how="diagonal_relaxed").drop_nulls("onset")
    name = f"{stem.name}_recording-eye1_physioevents"
    write_tsv(events.sort("onset", maintain_order=True), stem.with_name(f"{name}.tsv.gz"))
    sidecar = {
        "Description": "Eye movements during pages, and markers.",
        "Columns": events.columns,
        "OnsetSource": "timestamp",
        **{column: _EVENT_COLUMNS[column] for column in events.columns},
    }
    write_json(about | sidecar, stem.with_name(f"{name}.json"))
