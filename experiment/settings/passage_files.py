"""Passages from files."""

import json
from pathlib import Path

import experiment
from stimuli.passages import Passage, Question

BUILT_IN = Path(experiment.__file__).parents[1] / "protocols" / "passages"


def read_passages(path: Path | None) -> list[Passage]:
    """The passages of a file or folder, or the built-in ones."""
    passages = []
    for file in sorted((path or BUILT_IN).glob("*.json")):
        race = json.loads(file.read_bytes())
        parts = zip(race["questions"], race["options"], race["answers"], strict=True)
        questions = tuple(Question(q, tuple(o), "ABCD".index(a)) for q, o, a in parts)
        notes = (race.get(key) for key in ("topic", "find", "find_answer", "source"))
        passages.append(Passage(race["id"], race["article"], questions, *notes))
    return passages
