"""Passages in the JSON layout of the RACE data set."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from experiment.settings.passage_checks import LETTERS, NOTES, Draft, DraftQuestion
from stimuli.passages import Passage
from tracker import GazelabError
from tracker.files.table import plain_name

_KEYS = {"passage": "id", "text": "article", "question": "questions", "answer": "answers"}
_NOT_SPACE = re.compile(r"\S")


class _Race(BaseModel):
    article: str
    questions: list[str]
    options: list[list[str]]
    answers: list[str]
    id: str | None = None
    topic: str | None = None
    find: str | None = None
    find_answer: str | None = None
    source: str | None = None


def race_drafts(path: Path, text: str) -> Iterator[Draft]:
    """From one object, a list of them, or one on each line."""
    entries = list(_entries(path, text))
    for number, entry in enumerate(entries, 1):
        if len(entries) == 1:
            yield _draft(entry, str(path), path.stem)
        else:
            yield _draft(entry, f"{path}, passage {number}", f"{path.stem}-{number}")


def write_race(passages: Sequence[Passage], path: Path) -> None:
    entries = [
        _Race(
            id=passage.name,
            article=passage.text,
            questions=[question.text for question in passage.questions],
            options=[list(question.options) for question in passage.questions],
            answers=[LETTERS[question.answer].upper() for question in passage.questions],
            **{note: getattr(passage, note) for note in NOTES},
        ).model_dump(exclude_none=True)
        for passage in passages
    ]
    path.write_text(json.dumps(entries, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def _entries(path: Path, text: str) -> Iterator[Any]:
    # Numbers stay as they were typed: an option of 1.50 is not shown as 1.5.
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, strict=False, object_pairs_hook=partial(_object, path)
    )
    end = 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise GazelabError(
                f"{path}, line {error.lineno}, column {error.colno} is not valid JSON "
                f"({error.msg}); check its commas, brackets and quotation marks."
            ) from error
        except RecursionError as error:
            raise GazelabError(f"{path} is nested too deeply; use RACE's layout.") from error
        yield from value if isinstance(value, list) else [value]


def _object(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if (name := plain_name(key)) in found and name in _Race.model_fields:
            raise GazelabError(f"{path} has the key {key} twice in one passage; delete one.")
        found[name] = value
    return found


def _draft(entry: Any, where: str, default_name: str) -> Draft:
    try:
        race = _Race.model_validate(entry)
    except ValidationError as error:
        raise GazelabError(_wrong_shape(where, error)) from error
    for key, values in (("options", race.options), ("answers", race.answers)):
        if len(values) != len(race.questions):
            raise GazelabError(
                f"{where}, key {key} has {len(values)} entries for {len(race.questions)} "
                "question(s); give one for each question."
            )
    parts = {"passage": race.id or default_name, "text": race.article}
    parts |= {note: getattr(race, note) or "" for note in NOTES}
    questions = list(map(DraftQuestion, race.questions, race.options, race.answers))
    return Draft(partial(_place, where), True, parts, questions)


def _wrong_shape(where: str, error: ValidationError) -> str:
    first = error.errors()[0]
    if not first["loc"] or first["type"] == "missing":
        lack = f"has no key {first['loc'][0]}" if first["loc"] else "is not a passage"
        return f"{where} {lack}; give an object with article, questions, options and answers."
    key, *inside = first["loc"]
    question = f", question {int(inside[0]) + 1}" if inside else ""
    fix = "a list in [ ]" if first["type"] == "list_type" else "text in quotation marks"
    return f"{where}, key {key}{question} holds the wrong kind of value; write {fix}."


def _place(where: str, part: str, index: int | None) -> str:
    question = "" if index is None else f", question {index + 1}"
    if part in LETTERS:
        return f"{where}, key options{question}, option {part.upper()}"
    return f"{where}, key {_KEYS.get(part, part)}{question}"
