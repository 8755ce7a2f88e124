"""What a column of `pages` holds: classes or numbers, however they are spelled."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from tracker.errors import GazelabError
from tracker.files.text import THOUSANDS, folded

Value = int | float | str

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}
_MOST_CLASSES = 40
# Numbers in these columns are codes.
_CODED = {"condition", "task", "activity", "class", "category", "group"}


def find_column(row: Mapping[str, Any], name: str) -> str | None:
    if name in row:
        return name
    wanted = name.strip().casefold()
    return next((column for column in row if column.strip().casefold() == wanted), None)


def read_value(row: Mapping[str, Any], name: str) -> float | str | None:
    """In one spelling, so that `1`, `1.0` and `1,0` are equal, as are `Reading` and `reading`."""
    column = find_column(row, name)
    if column is None or row[column] is None:
        return None
    text = folded(str(row[column])).replace("\u2212", "-")
    if text in _MISSING:
        return None
    if text in ("true", "false"):
        return float(text == "true")
    if "," in text and re.match(THOUSANDS, text):
        return text
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return text
    return number if math.isfinite(number) and "_" not in text else text


def class_key(value: Value) -> float | str | None:
    return read_value({"": value}, "")


def find_classes(cells: Sequence[Any], column: str, always: bool) -> list[Value]:
    """The classes among the known cells, as first spelled; none if the cells are amounts."""
    spellings: dict[float | str | None, Value] = {}
    for cell in cells:
        spellings.setdefault(
            class_key(cell), cell if type(cell) in (int, float) else str(cell).strip()
        )
    if len(spellings) < 2:
        raise GazelabError(
            f"Every page has the same {column}; training needs two different values."
        )
    texts = [spellings[key] for key in spellings if isinstance(key, str)]
    if unclear := [text for text in texts if re.match(THOUSANDS, str(text))]:
        raise GazelabError(
            f"The column {column} holds '{unclear[0]}', whose comma may mark thousands or "
            "decimals; write plain numbers, like 1234.5."
        )
    if not (texts or always or len(spellings) == 2 or column.casefold() in _CODED):
        return []
    if texts and not always and len(spellings) - len(texts) > max(4, 2 * len(texts)):
        raise GazelabError(
            f"The column {column} holds numbers but also '{texts[0]}'; correct or empty that cell."
        )
    if len(spellings) > _MOST_CLASSES:
        raise GazelabError(
            f"The column {column} has {len(spellings)} different values; "
            f"group them into at most {_MOST_CLASSES} classes."
        )
    return sorted(spellings.values(), key=str)
