"""Whom a study holds, whether it is sessions or tables."""

from pathlib import Path

import polars as pl

from classify.study.tables import Study
from experiment.export.sources import Source
from experiment.privacy.holdings import Holds, fingerprint, merged
from experiment.privacy.records import finished_records

_FIRST_POINTS = 200


def held_by_source(source: Source) -> Holds:
    if source.tables is not None:
        return held_by_tables(source.tables, source.path)
    return merged(*({one.participant: [fingerprint(one.uid)]} for one in source.sessions))


def held_by_tables(study: Study, folder: Path) -> Holds:
    """By their sessions, by the record of the result that they are, or else by their gaze."""
    recorded = merged(*(record.holds or {} for record in finished_records(folder).values()))
    holds = held_by_pages(study["pages"])
    holds = merged(holds, {who: recorded.get(who, []) for who in holds})
    return {who: known or _by_gaze(study, who) for who, known in holds.items()}


def held_by_pages(pages: pl.DataFrame) -> Holds:
    uid = pl.col("session_uid") if "session_uid" in pages.columns else pl.lit(None)
    rows = pages.select("participant", uid.cast(pl.String)).drop_nulls("participant").unique()
    return merged(*({who: [fingerprint(uid)] if uid else []} for who, uid in rows.iter_rows()))


def _by_gaze(study: Study, who: str) -> list[str]:
    for name in ("samples", "fixations"):
        if name in study:
            theirs = study[name].lazy().filter(pl.col("participant") == who)
            points = theirs.select(pl.col("x_px", "y_px").cast(pl.Float64)).drop_nulls()
            if len(first := points.head(_FIRST_POINTS).collect()):
                return [fingerprint(first.write_csv(float_precision=2))]
    return []
