"""What a passage must satisfy, whichever kind of file it came from."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from stimuli.passages import Passage, Question
from tracker import GazelabError

LIMIT_MB = 200
LIMIT_CHARACTERS = 30_000
LETTERS = ("a", "b", "c", "d")
NOTES = ("topic", "find", "find_answer", "source")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class DraftQuestion(NamedTuple):
    text: str
    options: list[str]
    answer: str


@dataclass
class Draft:
    """A passage as it was typed. Its parts go by the names of the table's columns."""

    place: Callable[[str, int | None], str]
    """Where the file has a part of the passage, or of the question with this index."""
    letters_only: bool
    """RACE's answers are letters by definition; a table's may be numbers or text."""
    parts: dict[str, str] = field(default_factory=dict)
    questions: list[DraftQuestion] = field(default_factory=list)

    def refuse(self, part: str, index: int | None, problem: str) -> NoReturn:
        raise GazelabError(f"{self.place(part, index)} {problem}.")


def squeezed(text: str) -> str:
    """For comparing texts that differ only in their spacing."""
    return " ".join(text.split())


def checked(draft: Draft) -> Passage:
    name, text = (_text(draft, p, None, draft.parts.get(p, "")) for p in ("passage", "text"))
    topic, find, find_answer, source = (
        _text(draft, note, None, given).strip() if given.strip() else None
        for note in NOTES
        for given in [draft.parts.get(note, "")]
    )
    if find_answer and not find:
        draft.refuse("find_answer", None, "is given without find; add what the reader looks for")
    if find_answer and find_answer not in text:
        problem = f"holds {find_answer[:60]!r}, which is not in the text; copy the exact words"
        draft.refuse("find_answer", None, problem)
    questions = tuple(_question(draft, index) for index in range(len(draft.questions)))
    seen = set()
    for index, question in enumerate(questions):
        if (key := (question.text, frozenset(question.options))) in seen:
            draft.refuse("question", index, "repeats an earlier question; delete one of them")
        seen.add(key)
    return Passage(name.strip(), text, questions, topic, find, find_answer, source)


def _text(draft: Draft, part: str, index: int | None, given: str) -> str:
    if not given.strip():
        is_text_cell = part == "text" and not draft.letters_only
        other_fix = ", or spell the passage's name as on its first row" if is_text_cell else ""
        draft.refuse(part, index, f"is empty; fill it in{other_fix}")
    if len(given) > LIMIT_CHARACTERS:
        draft.refuse(part, index, f"has more than {LIMIT_CHARACTERS:,} characters; shorten it")
    if _HALF_CHARACTER.search(given):
        draft.refuse(part, index, "holds half of a Unicode character; type it again")
    return given.replace("\r\n", "\n").replace("\r", "\n")


def _question(draft: Draft, index: int) -> Question:
    given = draft.questions[index]
    text = _text(draft, "question", index, given.text).strip()
    if len(given.options) != len(LETTERS):
        draft.refuse("options", index, f"has {len(given.options)} options; give exactly 4")
    a, b, c, d = options = [
        _text(draft, letter, index, option).strip()
        for letter, option in zip(LETTERS, given.options, strict=True)
    ]
    shown = [squeezed(option) for option in options]
    for position, option in enumerate(shown):
        if option in shown[:position]:
            problem = f"repeats the option {option[:60]!r}; make the four options differ"
            draft.refuse(LETTERS[position], index, problem)
    return Question(text, (a, b, c, d), _answer(draft, index, shown))


def _answer(draft: Draft, index: int, options: list[str]) -> int:
    given = squeezed(_text(draft, "answer", index, draft.questions[index].answer))
    holds = f"holds {given[:60]!r}"
    if draft.letters_only:
        if given.lower() not in LETTERS:
            draft.refuse("answer", index, f"{holds}; write A, B, C or D")
        return LETTERS.index(given.lower())
    meanings = meanings_of(given, options)
    if not meanings:
        draft.refuse("answer", index, f"{holds}; write A to D, 1 to 4, or the right option's text")
    if len(meanings) > 1:
        choices = " or ".join(f"'option {LETTERS[each].upper()}'" for each in sorted(meanings))
        draft.refuse("answer", index, f"{holds}, which is ambiguous here; write {choices}")
    return meanings.pop()


def meanings_of(answer: str, options: list[str]) -> set[int]:
    """The options that a table's answer could mean, by their text or by their position."""
    meanings = {i for i, option in enumerate(options) if option == answer} or {
        i for i, option in enumerate(options) if option.casefold() == answer.casefold()
    }
    if label := re.fullmatch(r"(?:option[ _]?)?\(?([a-d1-4])(?:[.)]|[.,]0+)?", answer.lower()):
        meanings.add("abcd1234".index(label[1]) % 4)
    return meanings
