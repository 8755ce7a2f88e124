"""Cuts a STUDY into sessions, each as study tables, whether it was recorded here or not."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from classify.study.ids import count_unlisted, matched_keys
from classify.study.pages import Entry, entries
from classify.study.pictures import picture_inside
from classify.study.tables import KEY, Study, read_cells, table_file
from experiment.export.log_tables import log_tables
from experiment.export.sources import Source
from experiment.export.tables import SessionTables
from experiment.session.stored import Session, damage_in_words

# The further tables that a report shows: the columns that each needs, and its numbers.
_FURTHER = {
    "labels": ("page label prediction", "probability low high"),
    "calibrations": ("accuracy_deg", "x_px y_px accuracy_deg precision_deg loss validation passed"),
    "gaps": ("kind", "duration_ms samples"),
    "notes": ("text", ""),
    "responses": ("item value", "rt_ms correct"),
    "log": ("kind", ""),
    "damage": ("session", ""),
}


@dataclass
class Sitting:
    """One session. In tables that name no sessions, all of a participant's pages."""

    participant: str
    number: Any
    simulated: bool
    tables: Study
    pictures: Mapping[str, Path]
    """By page."""
    credits: list[str]
    started: datetime | None = None
    software: str | None = None
    latencies_ms: list[float] = field(default_factory=list)
    """From each page's end to its labels."""

    def entries(self) -> Iterator[Entry]:
        return entries(self.tables, lambda row: self.pictures.get(row["page"]))

    def rows(self, table: str) -> list[dict[str, Any]]:
        return self.tables[table].to_dicts() if table in self.tables else []


class Unread(NamedTuple):
    path: Path
    """What to call it if it is damaged."""
    read: Callable[[], Sitting]


def sittings(source: Source, further: Iterable[str] = _FURTHER) -> list[Unread]:
    """Of a folder's further tables, only those named are read."""
    if source.tables is not None:
        return list(_of_tables(source, source.tables, further))
    # A session keeps its log once that is read, so each is opened afresh and then let go.
    return [Unread(one.path, partial(_of_session, source, one.path)) for one in source.sessions]


def _of_session(source: Source, path: Path) -> Sitting:
    session = Session(path)
    made = SessionTables(session)
    if said := damage_in_words(path, made.damage):
        source.damaged.append(said)
    latencies = {e["page"]: e["latency_ms"] for e in session.events("labels") if "latency_ms" in e}
    return Sitting(
        session.participant,
        session.number,
        session.simulated,
        {**made.study(), "labels": made.labels, **log_tables(made)},
        made.page_pictures,
        session.header.get("credits") or [],
        session.started,
        session.header.get("software", {}).get("gazelab"),
        list(latencies.values()),
    )


def _of_tables(source: Source, study: Study, further: Iterable[str]) -> Iterator[Unread]:
    folder = source.path
    tables = {**study, **dict(_further_tables(source, study["pages"], further))}
    own = {name: table.partition_by("participant", as_dict=True) for name, table in tables.items()}

    def read(pages: pl.DataFrame) -> Sitting:
        first = pages.row(0, named=True)
        who, number = first["participant"], first.get("session")
        kept = {
            name: rows.filter(_belongs(rows, pages))
            for name in tables
            if (rows := own[name].get((who,))) is not None
        }
        pictures = {
            row["page"]: path
            for row in pages.iter_rows(named=True)
            if (path := picture_inside(folder, row))
        }
        files = {path.with_name("credits.txt") for path in pictures.values()}
        credits = [
            file.read_text("utf-8", "replace").strip()
            for file in sorted(files)
            if file.is_file() and not file.is_symlink()
        ]
        return Sitting(who, number, bool(first.get("simulated")), kept, pictures, credits)

    keys = study["pages"].select(pl.col("^(participant|session|simulated)$")).columns
    for pages in study["pages"].partition_by(keys):
        yield Unread(folder / f"(participant {pages['participant'][0]})", partial(read, pages))


def _belongs(rows: pl.DataFrame, pages: pl.DataFrame) -> pl.Expr:
    """A participant's row belongs to a session by its page or, if it has none, by its number."""
    same = pl.lit(True)
    for name in {"session", "simulated"} & {*rows.columns} & {*pages.columns}:
        same &= pl.col(name).cast(pl.Float64, strict=False).eq_missing(pages[name][0])
    if "page" not in rows.columns:
        return same
    return pl.col("page").is_in(pages["page"].implode()).fill_null(same)


def _further_tables(
    source: Source, pages: pl.DataFrame, names: Iterable[str]
) -> Iterator[tuple[str, pl.DataFrame]]:
    for name in names:
        needed, numbers = _FURTHER[name]
        ours = name != "damage" or "session_damaged" in pages.columns
        if ours and (path := table_file(source.path, name)):
            numeric = [*numbers.split(), "session_ms"]
            table = read_cells(path, ["participant", *needed.split()], [*numeric, "page", "aoi"])
            have = table.cells.columns
            table.cells = table.cells.with_columns(matched_keys(table, pages, source.say))
            if name == "labels":
                key = pl.struct(*KEY, pl.col("^(aoi|label)$"))
                twice = table.cells.select(~key.is_first_distinct()).to_series()
                table.refuse(twice, "label", "it is given twice, so keep one model's labels")
            typed = table.cells.with_columns(table.numbers(n) for n in numeric if n in have)
            if "page" in have:
                count_unlisted(source.without_left_out(typed), pages, path.name, source.say)
            yield name, typed
