"""One participant's study tables as BIDS runs: one for each session and screen."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from classify.study.tables import Study
from experiment.export.bids.dataset import label, write_json, write_tsv
from experiment.export.bids.physio import write_physio
from experiment.export.dictionary import meaning

_SCREEN = ["screen_w_px", "screen_h_px", "screen_w_mm", "screen_h_mm", "distance_mm"]
_NOT_IN_EVENTS = [
    *("participant", "session", "session_ms", "duration_ms", "picture", "models", *_SCREEN),
]
_RESERVED = (
    *("onset", "duration", "trial_type", "response_time", "HED", "stim_file", "channel"),
    "sample",
)
_PAUSE_MS = 1000.0
_ON_SCREEN = {"SampleCoordinateSystem": "gaze-on-screen"}
# BIDS allows gaze-on-screen only with the screen's size and distance.
_UNMEASURED = {
    "SampleCoordinateSystem": "custom",
    "SampleCoordinateSystemDescription": (
        "Pixels from the top left of a screen whose size or distance was not measured."
    ),
}
_EVENTS = {
    "onset": {"Description": "Seconds since the session began.", "Units": "s"},
    "trial_type": {
        "Description": "The kind of event.",
        "Levels": {"page": "A page was shown.", "response": "A click, rating or answer."},
    },
}


def write_runs(study: Study, subject: str, out: Path) -> None:
    pages = study["pages"]
    lacking = [name for name in ("session", *_SCREEN) if name not in pages.columns]
    pages = pages.with_columns(pl.lit(None, pl.Int64).alias(name) for name in lacking)
    pages = pages.with_columns(pl.col("session").fill_null(1))
    for (number,), session in pages.group_by("session", maintain_order=True):
        screens = session.partition_by(_SCREEN)
        visit = label(str(number).replace(".", "p"))
        for run, rows in enumerate(screens, 1):
            tables = dict(_of_pages(study, rows, number if len(screens) == 1 else None))
            if not len(tables.get("samples", ())):
                continue
            tables, joined = _on_one_clock(tables)
            first = rows.row(0, named=True)
            task = str(first.get("protocol") or "gaze")
            name = f"sub-{subject}_ses-{visit}_task-{label(task) or 'gaze'}"
            stem = out / f"sub-{subject}" / f"ses-{visit}" / "beh" / name
            stem = stem.with_name(name + f"_run-{run}" * (len(screens) > 1))
            stem.parent.mkdir(parents=True, exist_ok=True)
            about = {"TaskName": task}
            if joined:
                about["TaskDescription"] = (
                    "The time between pages is unknown, so they are laid end to end, 1 s apart."
                )
            screen = _screen(first)
            _write_events(tables, about | {"StimulusPresentation": screen}, stem)
            write_physio(
                tables, about, _UNMEASURED if "n/a" in screen.values() else _ON_SCREEN, stem
            )


def _of_pages(
    study: Study, pages: pl.DataFrame, session: object
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Rows that belong to no page go with their session, if the run is all of it."""
    for name, table in study.items():
        wanted = pl.lit(False)
        if "page" in table.columns:
            wanted = pl.col("page").is_in(pages["page"].to_list()).fill_null(False)
        if session is not None and "session_ms" in table.columns:
            between = pl.col("page").is_null() if "page" in table.columns else pl.lit(True)
            if "session" in table.columns:
                wanted |= between & (pl.col("session") == session)
            elif len(pages) == len(study["pages"]):
                wanted |= between
        yield name, table.filter(wanted)


def _on_one_clock(tables: dict[str, pl.DataFrame]) -> tuple[dict[str, pl.DataFrame], bool]:
    """Gives pages and samples their `session_ms`, and says whether that had to be made up."""
    pages, samples = tables["pages"], tables["samples"]

    def timed(table: pl.DataFrame) -> bool:
        clock = table.get_column("session_ms", default=None)
        return clock is not None and clock.dtype.is_numeric() and not clock.has_nulls()

    if timed(pages) and timed(samples):
        return tables, False
    samples = samples.drop_nulls("page")
    t_ms = pl.col("t_ms")
    spans = samples.group_by("page").agg(_first=t_ms.min(), _last=t_ms.max())
    pages = pages.sort(pl.col("order") if "order" in pages.columns else pl.int_range(pl.len()))
    pages = pages.join(spans, on="page", how="left", maintain_order="left")
    lead_ms = -pl.min_horizontal("_first", 0)
    length_ms = lead_ms + pl.max_horizontal(pl.col("^(_last|duration_ms)$"), 0) + _PAUSE_MS
    pages = pages.with_columns(session_ms=length_ms.cum_sum() - length_ms + lead_ms)
    samples = samples.join(pages.select("page", _start="session_ms"), on="page")
    samples = samples.with_columns(session_ms=(pl.col("_start") + t_ms).round(3))
    kept = {name: tables[name] for name in ("fixations", "saccades", "blinks") if name in tables}
    return kept | {"pages": pages.drop("_first", "_last"), "samples": samples}, True


def _screen(page: dict[str, Any]) -> dict[str, Any]:
    """What was never measured is n/a, not the size that gazelab assumes."""
    width_px, height_px, width_mm, height_mm, distance_mm = (page[name] for name in _SCREEN)
    return {
        "ScreenDistance": distance_mm / 1000 if distance_mm else "n/a",
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": [int(width_px), int(height_px)] if width_px and height_px else "n/a",
        "ScreenSize": [width_mm / 1000, height_mm / 1000] if width_mm and height_mm else "n/a",
    }


def _write_events(tables: Study, about: dict[str, Any], stem: Path) -> None:
    parts, described = [], dict(_EVENTS)
    for name, kind in (("pages", "page"), ("responses", "response")):
        table = tables.get(name)
        if table is None or "session_ms" not in table.columns or table.is_empty():
            continue
        duration_ms = pl.col("duration_ms") if "duration_ms" in table.columns else None
        rest = table.drop(_NOT_IN_EVENTS, strict=False)
        rest = rest.rename({column: f"source_{column}" for column in _RESERVED}, strict=False)
        timing = table.select(
            onset=(pl.col("session_ms") / 1000).round(6),
            duration=pl.lit(0.0 if kind == "response" else None, pl.Float64)
            if duration_ms is None
            else (duration_ms / 1000).round(6),
            trial_type=pl.lit(kind),
        )
        parts.append(timing.hstack(rest))
        for column in rest.columns:
            described[column] = {"Description": meaning(name, column) or "As the study gives it."}
    events = pl.concat(parts, how="diagonal_relaxed").sort("onset", maintain_order=True)
    write_tsv(events, stem.with_name(f"{stem.name}_events.tsv"))
    write_json(described | about, stem.with_name(f"{stem.name}_events.json"))
