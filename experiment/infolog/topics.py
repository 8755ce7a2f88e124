"""The table of what to search for, and of the pictures that should be found."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from experiment.infolog.filtering.filters import Filters, parse
from tracker import GazelabError
from tracker.files.table import read_table

DURATION_S = 300
_LEVELS = ("low", "medium", "high", "not read")
_TIME = re.compile(r"(?:(\d+):(?=\d\d$))?(\d+)(?:[.,]0+)? ?(?:s|secs?|seconds?)?")


class Hint(NamedTuple):
    """All that the searcher knows from some time on."""

    query: str
    filters: Filters
    level: str | None


@dataclass
class Topic:
    name: str
    hints: dict[int, Hint] = field(default_factory=dict)
    """By the second at which each is shown."""
    relevant: set[int] = field(default_factory=set)


def read_topics(path: Path, pictures: list[str]) -> list[Topic]:
    """`pictures` are the index's paths. A row with no topic goes on with the one above."""
    table = read_table(path, ["query", "relevant"], ["topic", "time", "filter", "level"])
    by_name = _by_name(pictures)
    topics: dict[str, Topic] = {}
    topic = None
    for number, row in zip(table.rows, table.cells.iter_rows(named=True), strict=True):
        cells = defaultdict(str, {name: (cell or "").strip() for name, cell in row.items()})
        try:
            time_s = _seconds(cells["time"])
            if cells["topic"] or not topic or (cells["query"] and not time_s):
                name = cells["topic"] or f"row {number}"
                topic = topics.setdefault(name.casefold(), Topic(name))
            topic.relevant |= _named(cells["relevant"], by_name, pictures)
            if cells["query"]:
                hint = Hint(cells["query"], parse(cells["filter"]), _level(cells["level"]))
                if topic.hints.setdefault(time_s, hint) != hint:
                    raise GazelabError(f"{topic.name} has two queries at {time_s} s; keep one.")
            elif cells["time"] or cells["filter"] or cells["level"]:
                raise GazelabError("the query is empty; fill it in.")
        except GazelabError as error:
            raise GazelabError(f"{path}, row {number}: {error}") from error
    for topic in topics.values():
        if not (topic.hints and topic.relevant):
            lacking = "relevant picture" if topic.hints else "query"
            raise GazelabError(f"{path} gives no {lacking} for {topic.name}; add one.")
        topic.hints = _accumulated(topic.hints)
    if not topics:
        raise GazelabError(f"{path} has no topics; add a row for each.")
    return list(topics.values())


def _accumulated(hints: dict[int, Hint]) -> dict[int, Hint]:
    """A hint that repeats under half of the words before it is an addition to them."""
    known, whole = "", {}
    for time_s, hint in sorted(hints.items()):
        before, now = (set(re.findall(r"\w+", text.casefold())) for text in (known, hint.query))
        known = hint.query if 2 * len(before & now) >= len(before) else f"{known} {hint.query}"
        whole[time_s] = hint._replace(query=known)
    return whole


def _seconds(text: str) -> int:
    found = _TIME.fullmatch(text.lower() or "0")
    if not found or (seconds := int(found[1] or 0) * 60 + int(found[2])) >= DURATION_S:
        raise GazelabError(f"the time '{text}' is not whole seconds under {DURATION_S}, like 30s.")
    return seconds


def _level(text: str) -> str | None:
    if text and text.lower() not in _LEVELS:
        raise GazelabError(f"the level '{text}' is not one of {', '.join(_LEVELS)}.")
    return text.lower() or None


def _plain(path: str) -> str:
    return "/" + path.replace("\\", "/").casefold().removeprefix("./").lstrip("/")


def _by_name(pictures: list[str]) -> dict[str, list[int]]:
    """Ids by file name, with and without its ending."""
    ids = defaultdict(list)
    for id_, picture in enumerate(pictures):
        name = _plain(picture).rpartition("/")[2]
        for key in {name, name.rpartition(".")[0]}:
            ids[key].append(id_)
    return ids


def _named(cell: str, by_name: dict[str, list[int]], pictures: list[str]) -> set[int]:
    """A name may hold a comma or a space, so a cell is split only as far as it must be."""

    def matches(name: str) -> list[int]:
        return [
            id_
            for id_ in by_name.get(PureWindowsPath(name).name.casefold(), ())
            for path in [_plain(pictures[id_])]
            if path.endswith(_plain(name)) or path.rpartition(".")[0].endswith(_plain(name))
        ]

    def find(name: str, separators: list[str]) -> set[int]:
        if len(found := matches(name)) > 1:
            raise GazelabError(f"{len(found)} pictures are named {name}; add its folder.")
        if found or not name:
            return set(found)
        if not separators or (separators == [" "] and not matches(name.split()[0])):
            raise GazelabError(f"no picture in the index is named {name}; check it, or add it.")
        parts = re.split(separators[0], name)
        return {id_ for part in parts for id_ in find(part.strip(), separators[1:])}

    return find(cell, ["[;|\n]", ",", " "])
