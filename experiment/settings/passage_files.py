"""Passages from a file or a folder: the built-in ones, or a lab's own."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import experiment
from experiment.settings.passage_checks import LIMIT_MB, Draft, checked, squeezed
from experiment.settings.passage_race import race_drafts, write_race
from experiment.settings.passage_table import table_drafts, write_csv, write_xlsx
from stimuli.passages import Passage
from tracker import GazelabError
from tracker.files.text import read_text

BUILT_IN = Path(experiment.__file__).parents[1] / "protocols" / "passages"
_JSON = (".json", ".jsonl", ".ndjson")
_OTHER_WORKBOOKS = (".xls", ".xlsm", ".ods", ".numbers")
_SEARCHED = (*_JSON, *_OTHER_WORKBOOKS, ".txt", ".csv", ".tsv", ".xlsx")
_PAPERWORK = re.compile(r"(read_?me|licen[cs]e|copying).*\.txt", re.IGNORECASE)


def read_passages(
    path: Path | None, leave_out: Callable[[GazelabError], None] | None = None
) -> list[Passage]:
    """The passages of a file or folder, or the built-in ones.

    With `leave_out`, a faulty or repeated passage is reported to it instead of stopping the
    reading, as large collections have some. A file whose layout is wrong always stops it.
    """
    path = path or BUILT_IN
    passages = []
    names: dict[str, Draft] = {}
    texts: dict[str, Draft] = {}
    drafts = [draft for file in _files(path) for draft in _drafts(file)]
    if not drafts:
        raise GazelabError(f"{path} holds no passages; give RACE JSON, CSV or XLSX with some.")
    for draft in drafts:
        try:
            passage = checked(draft)
            text = squeezed(passage.text)
            if twin := names.get(passage.name):
                problem = f"repeats the name in {twin.place('passage', None)}; rename one"
                draft.refuse("passage", None, problem)
            if twin := texts.get(text):
                problem = f"repeats the text in {twin.place('text', None)}; keep one passage"
                draft.refuse("text", None, problem)
        except GazelabError as error:
            if leave_out is None:
                raise
            leave_out(error)
        else:
            names[passage.name] = texts[text] = draft
            passages.append(passage)
    return passages


def write_passages(passages: Sequence[Passage], path: Path) -> None:
    """As JSON or XLSX if the name says so, and otherwise as CSV."""
    writers = dict.fromkeys(_JSON, write_race) | {".xlsx": write_xlsx}
    writers.get(path.suffix.lower(), write_csv)(passages, path)


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise GazelabError(f"{path} does not exist; give a file or folder of passages.")
    if not path.is_dir():
        return [path]
    files = (
        file
        for file in path.rglob("*")
        if file.suffix.lower() in _SEARCHED
        and not _PAPERWORK.fullmatch(file.name)
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        and not file.is_dir()
    )
    # Paths sort differently on Windows, and a seed must give the same plan everywhere.
    return sorted(files, key=Path.as_posix)


def _drafts(file: Path) -> Iterator[Draft]:
    suffix = file.suffix.lower()
    if suffix in _OTHER_WORKBOOKS:
        raise GazelabError(f"{file} is a kind of workbook that is not read; save it as .xlsx.")
    if suffix != ".xlsx":
        text = read_text(file, LIMIT_MB, long_lines=True)
        if suffix in _JSON or (suffix != ".csv" and text.lstrip().startswith(("{", "["))):
            return race_drafts(file, text)
    return table_drafts(file)
