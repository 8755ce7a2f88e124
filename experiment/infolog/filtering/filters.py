"""Filters in LifeSeeker's syntax: `flower teddy bear ; bedroom home ; after 7pm on Monday`."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from experiment.infolog.filtering.times import Times, parse_times
from tracker import GazelabError

LIMIT_CHARACTERS = 300
_TERM = re.compile(r'(-?)(?:"([^"]*)"|([^\s,"]+))')
_SPACED = re.compile(r"[^\W_\u3040-\u30ff\u3400-\u9fff]")
"""A letter or digit of a script that parts its words, which Chinese and Japanese do not."""
_SURELY_TIME = re.compile(
    r'(?i)^[^"]*?\b((after|before|between|since|until) |\d+ ?[ap]m\b|\d+:\d\d|\d+[-/]\d+[-/]\d+'
    r"|(mon|tues|wednes|thurs|fri|satur|sun|to|yester)days?\b)"
)


@dataclass(frozen=True)
class Term:
    """Any one of some whole words or phrases, in any letter case."""

    phrases: tuple[str, ...]
    wanted: bool = True

    @property
    def pattern(self) -> str:
        return "(?i)" + "|".join(map(_whole, self.phrases))


@dataclass(frozen=True)
class Filters:
    concepts: tuple[Term, ...] = ()
    place: tuple[Term, ...] = ()
    times: Times | None = None

    def mask(self, items: pl.DataFrame) -> NDArray[np.bool_]:
        """Which pictures pass. A concept is a label, an activity, or a word in `text`."""
        labels = (pl.col("concepts").list.join("|"), pl.col("activity"), pl.col("place"))
        concepts, activity, place = (
            one.cast(pl.String).str.replace_all("_", " ") for one in labels
        )
        tests = [self.times.holds(pl.col("taken"))] if self.times else []
        tests += [_holds(term, [place]) for term in self.place]
        tests += [_holds(term, [concepts, activity, pl.col("text")]) for term in self.concepts]
        rows = items.select("taken", "concepts", "activity", "place", "text").with_row_index("row")
        for test in tests:  # one by one, so that the slow ones see few rows
            rows = rows.filter(test)
        passes = np.zeros(items.height, bool)
        passes[rows["row"].to_numpy()] = True
        return passes


def parse(text: str, today: date | None = None) -> Filters:
    """With fewer than three parts, the last is the time if it can be read as one."""
    if len(text) > LIMIT_CHARACTERS:
        raise GazelabError(f"The filter is over {LIMIT_CHARACTERS} characters long; shorten it.")
    today = today or date.today()
    text = text.encode(errors="replace").decode()
    parts = [part.strip() for part in re.sub("[\u201c\u201d]", '"', text).split(";")]
    if any(parts[3:]):
        raise GazelabError(f"'{text}' has over three parts; write concepts ; place ; time.")
    times = parse_times(parts[2], today) if any(parts[2:]) else None
    if len(parts) < 3 and parts[-1]:
        try:
            times = parse_times(parts[-1], today)
            parts.pop()
        except GazelabError:
            if _SURELY_TIME.search(parts[-1]):
                raise
    concepts, place, *_ = [*parts, "", ""]
    return Filters(_terms(concepts), _terms(place), times)


def _terms(text: str) -> tuple[Term, ...]:
    if text.count('"') % 2:
        raise GazelabError(f"'{text}' has a quotation mark that is not closed; close it.")
    terms: list[Term] = []
    either = False
    for minus, phrase, word in _TERM.findall(text):
        if word.lower() == "or" and terms and terms[-1].wanted and not either:
            either = True
        elif word.lower() in ("or", "not", "-") or (either and minus):
            raise GazelabError(f"'{text}' is not understood; write cat or dog, or -cat for none.")
        elif word.lower() != "and" and (words := phrase.strip() or word):
            terms.append(Term((*(terms.pop().phrases if either else ()), words), not minus))
            either = False
    if either:
        raise GazelabError(f"'{text}' ends with 'or'; add a word.")
    return tuple(terms)


def _whole(phrase: str) -> str:
    words = r"[\s_]+".join(map(pl.escape_regex, phrase.replace("_", " ").split() or [phrase]))
    before, after = (r"\b" * bool(_SPACED.match(end)) for end in (phrase[0], phrase[-1]))
    return before + words + after


def _holds(term: Term, columns: list[pl.Expr]) -> pl.Expr:
    found = pl.any_horizontal(
        column.str.contains(term.pattern).fill_null(False) for column in columns
    )
    return found if term.wanted else ~found
