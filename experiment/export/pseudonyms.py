"""Gives participants other names, keeps only what is safe or asked for, and lists the rest."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from classify.study.tables import KEY, SCHEMAS, Study
from experiment.export.safe_cells import FILES, PAGE_NAMES, STIMULI, TABLES, safe_cells
from experiment.session.stored import Session, folder_stem
from tracker import GazelabError
from tracker.files.text import folded

_LISTS = {"xlsx": "study_left_out.txt", "bids": "sourcedata/left_out.txt"}
_LETTERS = "bcdfghjkmnpqrstv"
_NUMBER = r"^-?\d+([.,]\d+)?$"
_FINGERPRINT = (
    *("order", "session", "day", "duration_ms", "simulated", "practice", "complete", "wrong_task"),
    *("screen_w_px", "screen_h_px", "screen_w_mm", "screen_h_mm", "distance_mm"),
)
"""Another choice of columns would give everybody another pseudonym."""
_HEADINGS = {
    "column": "Columns left out",
    "cells": "Columns with some cells emptied",
    "numbered": "Names replaced by numbers",
    "rows": "Rows left out, of people who are not in the pages table",
    "table": "Tables left out",
    "file": "Files left out",
    "asked": "Kept, as --keep asks",
}
_OWN_NAMES = {*TABLES, "notes", "device_samples"}


class Decision(NamedTuple):
    """What was done with part of a table, or with the file that `table` names."""

    what: Literal["column", "cells", "numbered", "rows", "table", "file", "asked"]
    table: str
    column: str = ""


def fingerprints_of_sessions(sessions: Sequence[Session]) -> dict[str, str]:
    return {session.participant: session.uid for session in reversed(sessions)}


def fingerprints_of_pages(pages: pl.DataFrame) -> dict[str, str]:
    """The first session's own fingerprint or, failing that, the numbers in the person's pages."""
    if _are_recorded(pages):
        return dict(pages.select("participant", "session_uid").reverse().iter_rows())
    numbers = [name for name in pages.columns if name in _FINGERPRINT]
    return {
        str(who): rows.select(numbers).write_csv()
        for (who,), rows in pages.group_by("participant", maintain_order=True)
    }


class Pseudonyms:
    """A pseudonym owes nothing to the ID, so it cannot be guessed, yet is the same next time.

    `keep` names further columns that stay, each as `COLUMN`, `TABLE.COLUMN` or `TABLE.*`.
    """

    def __init__(self, fingerprints: Mapping[str, str], keep: Sequence[str] = ()) -> None:
        self.names: dict[str, str] = {}
        self.decisions: set[Decision] = set()
        """Those of a worker's copy have to be added to these."""
        self._keep = keep
        taken = set(fingerprints)
        for who, fingerprint in fingerprints.items():
            digest, name = fingerprint.encode(), who
            while name in taken:
                digest = hashlib.sha256(digest).digest()
                name = "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:8])
            self.names[who] = name
            taken.add(name)
        spellings = {
            spelling.strip().lower(): name
            for who, name in self.names.items()
            for spelling in (who, folder_stem(who) if re.search(r"\w", who) else who)
        }
        # One or two characters are in any text by chance.
        sought = sorted((text for text in spellings if len(text) > 2), key=len, reverse=True)
        self._in_text = [spellings[text] for text in sought]
        self._ids = re.compile("|".join(map(_as_word, sought)) or "(?!)", re.I)

    def hide(self, study: Study, design: Collection[str] | None = None) -> dict[str, pl.DataFrame]:
        """`design` is for a session: as `TABLE.COLUMN`, what its protocol says of its pages."""
        # The rows' order must outlast an `order` of dates, and tell nothing of the IDs' order.
        listed = study["pages"].sort(
            pl.col("participant").replace(self.names), pl.col("^order$"), maintain_order=True
        )
        study = {**study, "pages": listed}
        recorded, pages = design is not None or _are_recorded(listed), self._page_numbers(study)
        hidden = {}
        for name, table in study.items():
            if name in TABLES or any(self._asks(name, c) for c in table.columns if c != "page"):
                table = self._renamed(name, _without_clock(table), pages)
                hidden[self._table_name(name)] = self.sift(name, table, KEY, recorded, design or ())
            elif len(table):
                self.decisions.add(Decision("table", name))
        return hidden

    def hide_session(self, study: Study, session: Session, files: Path) -> dict[str, pl.DataFrame]:
        """Also deletes from `files`, the session's part of the export, what may not go with it."""
        shown = session.events("page")
        design = {f"pages.{name}" for page in shown for name in page["columns"]}
        design |= {f"aois.{name}" for page in shown for aoi in page["aois"] for name in aoi}
        hidden = self.hide(study, design)
        if "uid" not in session.header:  # then it is a hash of the date and time
            hidden["pages"] = hidden["pages"].drop("session_uid", strict=False)
        if any(session.path.rglob("device-*.csv")):
            self.decisions.add(Decision("table", "device_samples"))
        for path in [path for path in files.rglob("*") if path.is_file()]:
            if self.place_for(place := path.relative_to(files)) != place:
                path.unlink()
        return hidden

    def sift(
        self,
        name: str,
        table: pl.DataFrame,
        keys: Collection[str],
        recorded: bool = False,
        design: Collection[str] = (),
    ) -> pl.DataFrame:
        """What may stay of a table. Its `keys` are the columns that hold new names already."""
        kept = []
        for column in table:
            full_name = f"{name}.{column.name}"
            if column.name in keys:
                kept.append(column)
                continue
            safe = safe_cells(name, table, column.name, recorded)
            whole = safe is not None and safe.count() == column.count()
            if asked := self._asks(name, column.name):
                self.decisions.add(Decision("asked", name, column.name))
            if not whole and (asked or full_name in design):
                kept.append(self._hide_ids(column).alias(self.text(column.name)))
            elif safe is None or (name == "pages" and not whole and not safe.count()):
                self._leave_out(name, column)
            else:
                if not whole:
                    self.decisions.add(Decision("cells", name, column.name))
                # In a recording, and among a text's words, an ID is a coincidence.
                by_lab = full_name in STIMULI and column.name != "text" and not recorded
                kept.append(self._hide_ids(safe) if by_lab else safe)
        return pl.DataFrame(kept)

    def place_for(self, file: Path) -> Path | None:
        """Where in the export a study's file goes, or None if it is left out."""
        folder, name = file.parts[0], file.as_posix()
        if FILES.fullmatch(name):
            return file
        if folder == "pictures" and self._asks("pages", "picture"):
            return Path(self.text(name))
        as_table = folder == "device_samples"
        self.decisions.add(Decision("table", folder) if as_table else Decision("file", name))
        return None

    def text(self, text: str) -> str:
        return self._ids.sub(lambda found: self._in_text[(found.lastindex or 1) - 1], text)

    def account(self, out: Path, kind: str, say: Callable[[str], None]) -> None:
        """Says what was left out, and writes it into an export of that format. Call this last."""
        asked = [one for one in self.decisions if one.what == "asked"]
        for wanted in self._keep:
            if not any(_names(wanted, one.table, one.column) for one in asked):
                raise GazelabError(
                    f"--keep names {wanted}, but no table about the participants has such a "
                    "column; check its spelling."
                )
        for line in _listed(self.decisions):
            say(line)
        if any(one.what in ("column", "cells", "numbered", "table") for one in self.decisions):
            say("If a column says nothing of who took part, --keep COLUMN keeps it.")
        # A lab's own file may well be named after a person.
        whole = (one for one in self.decisions if one.what in ("table", "file"))
        nameless = {one for one in whole if one.table not in _OWN_NAMES}
        lines = [
            "This export is pseudonymised: it holds what is known to be safe, or was asked for.",
            *_listed({self._without_ids(one) for one in self.decisions - nameless}),
            *[f"Other tables and files left out: {len(nameless)}."] * bool(nameless),
        ]
        path = out / _LISTS.get(kind, "left_out.txt")
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines) + "\n", "utf-8")

    def _without_ids(self, decision: Decision) -> Decision:
        return Decision(decision.what, self._table_name(decision.table), self.text(decision.column))

    def _table_name(self, name: str) -> str:
        return name if name in _OWN_NAMES else self.text(name)

    def _asks(self, table: str, column: str) -> bool:
        return column != "participant" and any(_names(one, table, column) for one in self._keep)

    def _leave_out(self, table: str, column: pl.Series) -> None:
        if table in SCHEMAS and column.name in SCHEMAS[table].needed:
            raise GazelabError(
                f"Column {column.name} of the {table} table holds numbers so large that they may "
                f"tell the date; count from the page's onset, or add --keep {column.name}."
            )
        if column.count():
            self.decisions.add(Decision("column", table, column.name))

    def _page_numbers(self, study: Study) -> dict[str, str]:
        """New names for all the pages, if any has a name that may tell something."""
        if self._asks("pages", "page"):
            self.decisions.add(Decision("asked", "pages", "page"))
            return {name: self.text(name) for name in _page_names(study)}
        names, pages = _page_names(study), study["pages"]
        own = pages.group_by("page").agg(own=(pl.col("page") == pl.col("participant")).all())
        if names.str.contains(PAGE_NAMES).all() and not own["own"].any():
            return {}
        self.decisions.add(Decision("numbered", "pages", "page"))
        return {name: f"page-{number}" for number, name in enumerate(names, 1)}

    def _renamed(self, name: str, table: pl.DataFrame, pages: Mapping[str, str]) -> pl.DataFrame:
        ids = table["participant"].cast(pl.String)
        table = table.with_columns(ids.replace_strict(self.names, default=None).cast(pl.String))
        # Damage is worth knowing of even if nobody can tell whose session it was.
        if table["participant"].has_nulls() and name != "damage":
            self.decisions.add(Decision("rows", name))
            table = table.drop_nulls("participant")
        if pages and "page" in table.columns:
            table = table.with_columns(pl.col("page").cast(pl.String).replace(pages))
        return table

    def _hide_ids(self, column: pl.Series) -> pl.Series:
        if column.dtype != pl.String:
            return column
        texts = column.drop_nulls().unique()
        numbers = texts.str.contains(_NUMBER)
        if column.name != "text" or numbers.all():  # a measurement may equal an ID by chance
            texts = texts.filter(~numbers)
        changed = {text: hidden for text in texts if (hidden := self.text(text)) != text}
        return column.replace(changed) if changed else column


def _are_recorded(pages: pl.DataFrame) -> bool:
    return "session_uid" in pages.columns and not pages["session_uid"].has_nulls()


def _names(wanted: str, table: str, column: str) -> bool:
    """Whether this is what a `--keep` means, in any letter case."""
    spellings = (column, f"{table}.{column}", f"{table}.*")
    return folded(wanted) in map(folded, spellings)


def _page_names(study: Study) -> pl.Series:
    tables = [study["pages"], *(table for table in study.values() if "page" in table.columns)]
    each = [table["page"].cast(pl.String).unique(maintain_order=True) for table in tables]
    return pl.concat(each).drop_nulls().unique(maintain_order=True)


def _without_clock(table: pl.DataFrame) -> pl.DataFrame:
    """Some devices' clocks tell the date."""
    if "device_s" not in table.columns:
        return table
    clock = pl.col("device_s").cast(pl.Float64, strict=False)
    start = clock.min().over(name for name in ("participant", "session") if name in table.columns)
    return table.with_columns((clock - start).round(6))


def _listed(decisions: Collection[Decision]) -> Iterator[str]:
    for what, heading in _HEADINGS.items():
        columns = defaultdict(list)
        for one in sorted(one for one in decisions if one.what == what):
            columns[one.table].append(one.column)
        parts = [
            f"{table} ({', '.join(names)})" if any(names) else table
            for table, names in columns.items()
        ]
        if parts:
            yield f"{heading}: {'; '.join(parts)}."


def _as_word(spelling: str) -> str:
    """A long ID is found anywhere, and a short one only where it stands apart."""
    if len(spelling) > 4 and not spelling.isdigit():
        return f"({re.escape(spelling)})"
    joined = r"\d" if spelling.isdigit() else r"[^\W_]"
    return rf"(?<!{joined})({re.escape(spelling)})(?!{joined})"
