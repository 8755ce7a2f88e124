"""Takes participants' IDs, notes and dates out of study tables."""

import hashlib
import re
from collections.abc import Mapping, Sequence

import polars as pl

from classify.study.tables import Study
from experiment.export.dictionary import meaning
from experiment.session.folder import folder_stem
from experiment.session.stored import Session

_SESSION = ("participant", "session")
_LETTERS = "bcdfghjkmnpqrstv"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR, _DAY, _CLOCK = r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th)?", r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
_DATES = (
    rf"{_YEAR}[-/._]\d\d?[-/._]\d\d?",
    rf"\d\d?[-/._]\d\d?[-/._]{_YEAR}",
    r"\d\d?/\d\d?/\d\d",
    rf"{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d(?:\d{{6}})?",
    rf"{_DAY}[ -]?{_MONTH},?[ -]?{_YEAR}",
    rf"(?:[a-z]{{3}} )?{_MONTH} +{_DAY},? (?:{_CLOCK} )?{_YEAR}",
)
_DATE = re.compile(rf"(?<!\d)(?:{'|'.join(_DATES)})(?:[T _](?:{_CLOCK}|\d{{6}}))?(?!\d)", re.I)
_NUMBER = r"^-?\d+([.,]\d+)?$"
_PERSONAL = re.compile(
    r"(^|[^a-z])(notes?|comments?|remarks?|date|datetime|dob|birth\w*|e_?mail)($|[^a-z])"
    r"|^((first|last|full|sur|participant|subject)_?)?name$",
    re.I,
)
_UNIX_TIMES = ((9e8, 4e9), (9e11, 4e12), (9e14, 4e15), (9e17, 4e18))
_PLAIN_EVENTS = [
    *("view", "operator", "pause", "drift_check", "calibration", "calibration_point"),
    *("correction", "dropped_frames", "end"),
]
"""The details of other events can hold paths, addresses, serial numbers and clocks."""
_OWN_FREE_TEXT = {("markers", "text"), ("pages", "protocol")}
"""In gazelab's own tables the other text is the stimuli's, where a name is a coincidence."""


def fingerprints_of_sessions(sessions: Sequence[Session]) -> dict[str, str]:
    return {session.participant: session.uid for session in reversed(sessions)}


def fingerprints_of_pages(pages: pl.DataFrame) -> dict[str, str]:
    """The first session's own fingerprint or, failing that, the numbers in the person's pages."""
    if "session_uid" in pages.columns and not pages["session_uid"].has_nulls():
        return dict(pages.select("participant", "session_uid").reverse().iter_rows())
    return {
        str(who): rows.select(pl.selectors.numeric()).write_csv()
        for (who,), rows in pages.group_by("participant", maintain_order=True)
    }


class Pseudonyms:
    """A pseudonym owes nothing to the ID, so it cannot be guessed, yet is the same next time."""

    def __init__(self, fingerprints: Mapping[str, str]) -> None:
        self.names: dict[str, str] = {}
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
        self._dates: dict[str, str] = {}

    def hide(self, study: Study) -> dict[str, pl.DataFrame]:
        uids = study["pages"].get_column("session_uid", default=None)
        own = uids is not None and not uids.has_nulls()
        return {
            name: self._hide_table(name, table, own)
            for name, table in study.items()
            if not _PERSONAL.search(name)
        }

    def text(self, text: str) -> str:
        """Dates are numbered, so that names which differ only by date stay apart."""
        text = self._ids.sub(lambda found: self._in_text[(found.lastindex or 1) - 1], text)
        return _DATE.sub(
            lambda found: self._dates.setdefault(found[0], f"[date {len(self._dates) + 1}]"), text
        )

    def _hide_table(self, name: str, table: pl.DataFrame, own: bool) -> pl.DataFrame:
        if not set(table["participant"].unique()) <= self.names.keys():
            table = table.filter(pl.col("participant").is_in(list(self.names)))
        if "device_s" in table.columns:  # some devices' clocks tell the date
            clock = pl.col("device_s").cast(pl.Float64, strict=False)
            start = clock.min().over(name for name in _SESSION if name in table.columns)
            table = table.with_columns((clock - start).round(6))
        if name == "log" and {"kind", "details"} <= set(table.columns):
            table = table.with_columns(
                details=pl.when(pl.col("kind").is_in(_PLAIN_EVENTS)).then("details")
            )
        ids = table["participant"]
        kept = []
        for column in table:
            if column.name == "participant":
                kept.append(ids.replace(self.names))
            elif _PERSONAL.search(column.name) or (name, column.name) == ("gaps", "reason"):
                continue
            elif (own and meaning(name, column.name)) or (name, column.name) == ("aois", "text"):
                free = (name, column.name) in _OWN_FREE_TEXT
                kept.append(self._hide_text(column) if free else column)
            elif not (_is_clock(column) or _repeats(column, ids)):
                kept.append(self._hide_text(column).alias(self.text(column.name)))
        return pl.DataFrame(kept)

    def _hide_text(self, column: pl.Series) -> pl.Series:
        if column.dtype != pl.String or column.name in ("aoi", "session_uid"):
            return column
        texts = column.drop_nulls().unique(maintain_order=True)
        numbers = texts.str.contains(_NUMBER)
        if column.name != "text" or numbers.all():  # a measurement may equal an ID by chance
            texts = texts.filter(~numbers)
        changed = {text: hidden for text in texts if (hidden := self.text(text)) != text}
        return column.replace(changed) if changed else column


def _as_word(spelling: str) -> str:
    """A long ID is found anywhere, and a short one only where it stands apart."""
    if len(spelling) > 4 and not spelling.isdigit():
        return f"({re.escape(spelling)})"
    joined = r"\d" if spelling.isdigit() else r"[^\W_]"
    return rf"(?<!{joined})({re.escape(spelling)})(?!{joined})"


def _repeats(column: pl.Series, ids: pl.Series) -> bool:
    """Whether this is the ID under another name."""
    if column.name in ("page", "session", "day", "order", "simulated") or ids.is_empty():
        return False
    if len(ids[0]) < 3 and ids.n_unique() < 3:  # any small number would match
        return False
    return all(part.cast(pl.String).equals(ids[: len(part)]) for part in (column[:9], column))


def _is_clock(column: pl.Series) -> bool:
    """Whether the numbers are Unix times, or dates such as 20240131."""
    if column.name in ("page", "aoi", "counter", "t_ms", "onset_ms", "session_ms"):
        return False
    first = column.drop_nulls().head(100).cast(pl.String)
    if first.is_empty() or not first.str.contains(_NUMBER).all():
        return False
    values = first.cast(pl.Float64, strict=False).fill_null(0)
    unix = any(values.is_between(low, high).all() for low, high in _UNIX_TIMES)
    return unix or all(_DATE.fullmatch(text) for text in first)
