"""Passages in a CSV or XLSX table, with one row for each question."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from experiment.settings.passage_checks import (
    LETTERS,
    NOTES,
    Draft,
    DraftQuestion,
    meanings_of,
    squeezed,
)
from stimuli.passages import Passage
from tracker import GazelabError
from tracker.files.table import Table, plain_name, read_table

_OWN = ("passage", "text", *NOTES)
_ASKED = ("question", *LETTERS, "answer")
COLUMNS = ("passage", "text", *_ASKED, *NOTES)
# Headers are compared without their underscores.
_SYNONYMS = {
    "passage": "id|name|(passage|text|article|example)(id|name)",
    "text": "article|body|content|(passage|article)text",
    "answer": "answers|correct|key|answerkey|(correct|right)(answer|option|choice)",
    **{
        letter: f"(option|opt|choice|answer)[{letter}{number}]"
        for number, letter in enumerate([*LETTERS, "e"], 1)
    },
}
_FORMULA_ERROR = r"^#(NAME\?|REF!|VALUE!|DIV/0!|NUM!)$"
_DATE = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"


class _Rows:
    """The rows of one passage, and which of them gave what."""

    def __init__(self, path: Path, headers: dict[str, str], first: int) -> None:
        self.path, self.headers = path, headers
        self.own = {"passage": first}
        self.asked: list[int] = []
        self.draft = Draft(self.place, letters_only=False)

    def place(self, part: str, index: int | None) -> str:
        row = self.own.get(part, self.own["passage"]) if index is None else self.asked[index]
        return f"{self.path}, row {row}, column {self.headers[part]}"

    def add(self, row: int, cells: dict[str, str]) -> None:
        for part in _OWN:
            if not (given := cells.get(part, "")).strip():
                continue
            earlier = self.own.setdefault(part, row)
            if squeezed(self.draft.parts.setdefault(part, given)) != squeezed(given):
                raise GazelabError(
                    f"{self.path}, row {row}, column {self.headers[part]} differs from row "
                    f"{earlier} of the same passage; empty it, or give the passage its own name."
                )
        if any(cells[part].strip() for part in _ASKED):
            options = [cells[letter] for letter in LETTERS]
            self.draft.questions.append(DraftQuestion(cells["question"], options, cells["answer"]))
            self.asked.append(row)


def table_drafts(path: Path) -> Iterator[Draft]:
    table = read_table(path, ["question"])
    headers = _headers(table)
    _refuse_unusable_cells(table, headers)
    passages: dict[str, _Rows] = {}
    current = None
    for row, values in zip(table.rows, table.cells.iter_rows(named=True), strict=True):
        cells = {part: values[header] or "" for part, header in headers.items()}
        if name := squeezed(cells["passage"]):
            current = passages.setdefault(name, _Rows(path, headers, row))
        elif current is None or _starts_another(cells["text"], current.draft):
            raise GazelabError(
                f"{path}, row {row}, column {headers['passage']} is empty; name the passage."
            )
        current.add(row, cells)
    return (rows.draft for rows in passages.values())


def write_csv(passages: Sequence[Passage], path: Path) -> None:
    # Excel takes a file without a byte order mark for the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(_rows(passages))


def write_xlsx(passages: Sequence[Passage], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("passages")
    for row in _rows(passages):
        cells = [WriteOnlyCell(sheet, _escaped(text) or None) for text in row]
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"
        sheet.append(cells)
    book.save(path)


def _escaped(text: str) -> str:
    """A workbook spells control characters, and text that looks like their code, as `_x001F_`."""
    special = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"
    return re.sub(special, lambda found: f"_x{ord(found[0]):04X}_", text)


def _rows(passages: Sequence[Passage]) -> Iterator[Sequence[str]]:
    yield COLUMNS
    for passage in passages:
        text, notes = passage.text, [getattr(passage, note) or "" for note in NOTES]
        for question in passage.questions:
            answer = LETTERS[question.answer].upper()
            if len(meanings_of(answer, list(question.options))) > 1:
                answer = f"option {answer}"
            yield [passage.name, text, question.text, *question.options, answer, *notes]
            text, notes = "", [""] * len(NOTES)


def _headers(table: Table) -> dict[str, str]:
    """The file's header for each part. A part's own name wins over its synonyms."""
    plain = {header: plain_name(header).replace("_", "") for header in table.cells.columns}
    found = {}
    for part in (*COLUMNS, "e"):
        exact = [header for header in plain if plain[header] == part.replace("_", "")]
        alike = [h for h in plain if part in _SYNONYMS and re.fullmatch(_SYNONYMS[part], plain[h])]
        if part == "passage" and exact and alike and not _has_text(plain):
            # Beside an id, and with no other column for it, "passage" is the text.
            found["text"], exact = exact[0], []
        if len(matches := exact or alike) > 1:
            raise GazelabError(
                f"{table.path} has the columns {' and '.join(matches)}, which could each be "
                f"{part}; keep one."
            )
        if matches:
            found[part] = matches[0]
    if lacking := [part for part in COLUMNS if part not in found and part not in NOTES]:
        raise GazelabError(
            f"{table.path} has no column named {' or '.join(lacking)}; check its header row."
        )
    return found


def _has_text(plain: dict[str, str]) -> bool:
    return any(re.fullmatch(f"text|{_SYNONYMS['text']}", name) for name in plain.values())


def _refuse_unusable_cells(table: Table, headers: dict[str, str]) -> None:
    for part, header in headers.items():
        cells = table.cells[header].str.strip_chars()
        if part == "e":
            table.refuse(cells != "", header, "give exactly 4 options")
        table.refuse(cells.str.contains(_FORMULA_ERROR), header, "format it as text and retype it")
        if table.path.suffix.lower() == ".xlsx":
            table.refuse(cells.str.contains(_DATE), header, "format dates as text and retype them")


def _starts_another(text: str, draft: Draft) -> bool:
    return bool(text.strip()) and squeezed(text) != squeezed(draft.parts.get("text", ""))
