"""Texts to read, with their comprehension questions."""

import re
from typing import NamedTuple

QUESTIONS_PER_PASSAGE = 3
# Underscores inside a word, as in a file name, are not a blank.
_BLANK = re.compile(r"__|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


class Question(NamedTuple):
    text: str
    options: tuple[str, str, str, str]
    answer: int
    """The index of the right option."""

    @property
    def is_cloze(self) -> bool:
        """Whether this is a sentence with a blank to fill, which RACE writes as `_`."""
        return _BLANK.search(self.text) is not None


class Passage(NamedTuple):
    name: str
    text: str
    """Exactly as given, with newlines between paragraphs."""
    questions: tuple[Question, ...]
    topic: str | None = None
    find: str | None = None
    """What a scanning reader looks for, as a phrase that completes "Find ..."."""
    find_answer: str | None = None
    """The exact words of the text that give it."""
    source: str | None = None
    """A credit, such as "model-written"."""
