"""Recognises results that have no record: earlier versions' results, and files that were moved.

Each is known by what gazelab writes into it, and whom it holds is read from its contents.
"""

import contextlib
import filecmp
import html
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from classify.predict import LABEL_COLUMNS
from classify.study.tables import SUFFIXES, read_any_table, read_study, table_file
from experiment.export.bids.dataset import DESCRIPTION
from experiment.export.formats import SPREADSHEET_COPY
from experiment.export.pseudonyms import Pseudonyms
from experiment.export.session_files import DEVICE_SAMPLES, PICTURES
from experiment.export.sources import DAMAGE, MODELS
from experiment.privacy.holder import Holder
from experiment.privacy.holdings import Holds, merged
from experiment.privacy.people import held_by_pages, held_by_tables

_GENERATOR = re.compile(r'<meta name="generator" content="gazelab( report)?">')
_BIDS_FILES = (DESCRIPTION, "README", "participants.tsv", "participants.json", "sourcedata")
_WRITTEN_WITHIN_S = 60
_UNREADABLE = (*DAMAGE, zipfile.BadZipFile)


def pseudonym_of(uid: str) -> str:
    """The one that a person has in an export that begins with this session."""
    return Pseudonyms({"": uid}).names[""]


def recognise(folder: Path, paths: list[Path]) -> list[Holder]:
    """`paths` are those in `folder` that no record lists."""
    found: list[Holder] = []
    for find in (_tables, _bids, _documents, _single_files):
        taken = {path for holder in found for path in holder.files}
        with contextlib.suppress(*_UNREADABLE):
            found += find(folder, {path.name: path for path in paths if path not in taken})
    return found


def _tables(folder: Path, paths: dict[str, Path]) -> Iterator[Holder]:
    """Tables that cannot be made again from sessions may be someone else's only copy."""
    if (file := table_file(folder, "pages")) not in paths.values() or not file:
        return
    pages = read_any_table(file, ["participant"], ["session_uid"])
    holds = held_by_pages(pages)
    from_sessions = all(holds.values())
    if not from_sessions:
        with contextlib.suppress(*_UNREADABLE):
            holds = held_by_tables(read_study(folder), folder)
    ours = _top(folder / "dictionary.csv").startswith("table,column,meaning")
    if not (ours and (from_sessions or len(holds) == 1)):
        yield Holder("own", folder, holds, [file])
        return
    tables = {"dictionary", *read_any_table(folder / "dictionary.csv", ["table"], [])["table"]}
    names = {f"{table}{suffix}" for table in tables for suffix in SUFFIXES}
    names |= {SPREADSHEET_COPY, PICTURES, MODELS, DEVICE_SAMPLES, "left_out.txt"}
    yield Holder("result", folder, holds, [paths[name] for name in paths if name in names])


def _bids(folder: Path, paths: dict[str, Path]) -> Iterator[Holder]:
    if DESCRIPTION in paths and '"Name": "gazelab"' in _top(paths[DESCRIPTION]):
        people = pl.read_csv(
            folder / "participants.tsv", separator="\t", infer_schema=False, glob=False
        )
        names = {*_BIDS_FILES, *people["participant_id"]}
        holds: Holds = {json.loads(who): [] for who in people["source_id"]}
        yield Holder("result", folder, holds, [paths[name] for name in paths if name in names])


def _documents(folder: Path, paths: dict[str, Path]) -> Iterator[Holder]:
    """A report's pages name their people. The other documents may only count them."""
    ours = {
        name: bool(found[1])
        for name, path in paths.items()
        if path.suffix == ".html" and (found := _GENERATOR.search(_top(path)))
    }
    linked: set[str] = set()
    for name in sorted(ours, key=lambda name: name.startswith("session-")):
        if name in linked:
            continue
        text = paths[name].read_text("utf-8", "replace")
        if name.startswith("session-"):
            yield Holder("result", paths[name], _titled(paths[name]), [paths[name]])
            continue
        if ours[name]:
            links = {unquote(link) for link in re.findall(r'<a href="(session-[^"]+)"', text)}
            # The report of one session is that session's page, under both names.
            links = links or {
                one for one in ours if filecmp.cmp(paths[one], paths[name], shallow=False)
            }
            beside = [paths[link] for link in sorted(links & ours.keys())]
            holds, partly = merged(*map(_titled, beside)), len(beside) < len(links)
            linked |= links
        else:
            beside = _written_with(paths[name], list(paths.values()))
            holds = merged(*map(_named_in, beside))
            counted = re.search(r"<header>.*?: ([\d,]+) participant", text)
            partly = not holds or bool(counted and int(counted[1].replace(",", "")) > len(holds))
        said = html.unescape(" ".join(re.findall(r'class="(?:warn|bad|faint)">([^<]*)', text)))
        yield Holder("result", folder, holds, [paths[name], *beside], partly=partly, mentions=said)


def _titled(page: Path) -> Holds:
    title = re.search(
        r"<title>(.*?)(, session \d+)?( \((real|simulated)\))?</title>", _top(page), re.S
    )
    return {html.unescape(title[1]): []} if title else {}


def _written_with(document: Path, paths: list[Path]) -> list[Path]:
    made_s = document.stat().st_mtime
    tables = (path for path in paths if path.name.endswith((".csv", ".csv.gz")))
    return [path for path in tables if abs(path.stat().st_mtime - made_s) < _WRITTEN_WITHIN_S]


def _named_in(table: Path) -> Holds:
    with contextlib.suppress(*_UNREADABLE):
        return held_by_pages(read_any_table(table, ["participant"], []))
    return {}


def _single_files(folder: Path, paths: dict[str, Path]) -> Iterator[Holder]:
    for path in paths.values():
        if _top(path).startswith(",".join(list(LABEL_COLUMNS)[:8])):
            yield Holder("result", path, _named_in(path), [path])
        elif path.suffix == ".xlsx" and (holds := _in_workbook(path)):
            yield Holder("result", path, holds, [path.with_name(f"{path.stem}_left_out.txt"), path])


def _in_workbook(path: Path) -> Holds:
    """Its first sheet begins with the participants. One that Excel has saved is the lab's own."""
    with contextlib.suppress(*_UNREADABLE), zipfile.ZipFile(path) as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
        cells = re.findall(r'<c r="A\d+"[^>]*><is><t[^>]*>(.*?)</t>', sheet, re.S)
        if cells[0] == "participant" and b'name="dictionary"' in book.read("xl/workbook.xml"):
            return {html.unescape(who): [] for who in cells[1:]}
    return {}


def _top(path: Path) -> str:
    if not path.is_file():
        return ""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(2000).decode("utf-8-sig", "replace")
    return ""
