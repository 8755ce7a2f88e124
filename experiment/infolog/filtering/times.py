"""Time phrases as people type them, such as "after 7pm on Monday"."""

import re
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from experiment.infolog.filtering.spans import DAY_MINUTES, Axis, Span, read_span
from tracker import GazelabError

_NEVER = 10**7
_ORDINAL_OF_1970 = date(1970, 1, 1).toordinal()
_AROUND_MINUTES = 30
_CLOCK = r"\b(\d\d?(?:[:.]\d\d)?)"
_REWRITES = [
    (r"[\s,]+", " "),
    (r" ?[\u2013\u2014] ?", " - "),
    (r"(?<![a-z])([ap])\.m\b\.?", r"\1m"),
    (r"(?<=[a-z])\.(?= |$)| o'?clock\b", ""),
    (r"\b(noon|midday)\b", "12pm"),
    (r"\bmidnight\b", "12am"),
    (r"\btonight\b", "today night"),
    (r"\blast night\b", "yesterday night"),
    (r"\bthis (morning|afternoon|evening)\b", r"today \1"),
    (_CLOCK + r"(?: ?am)? in the morning\b", r"\1am"),
    (_CLOCK + r"(?: ?pm)? in the (?:afternoon|evening)\b", r"\1pm"),
    (r"\b((?:[6-9]|1[01])(?:[:.]\d\d)?) at night\b", r"\1pm"),
    (r"\b((?:[1-5]|12)(?:[:.]\d\d)?) at night\b", r"\1am"),
]
_SHARED_HALF = re.compile(
    r"(?<![-/.:\d])(0?[1-9]|1[0-2])([:.]\d\d)?( ?- ?| (?:to|and|until|till) )"
    r"(\d\d?)((?:[:.]\d\d)? ?([ap])m)"
)
_FILLER = re.compile(r"(?:(?:on|in|at|the|a|of|during|and|every)(?: |$))*")
_LEAD = re.compile(r"(?:(after|since|from|between|before|until|till|around|about) (?:the )?)?")
_UNTIL = r"-|(?:to|until|till|through|{}) (?:the )?"


@dataclass(frozen=True)
class Times:
    """Every condition must hold, and any of its spans makes it hold."""

    conditions: tuple[tuple[Span, ...], ...]

    def holds(self, taken: pl.Expr) -> pl.Expr:
        minute = taken.dt.hour().cast(pl.Int32) * 60 + taken.dt.minute()
        day = taken.dt.date().cast(pl.Int32)
        overnight = [
            minute < span.end
            for spans in self.conditions
            for span in spans
            if span.axis in ("clock", "part of day") and span.end < span.start
        ]
        if overnight:  # Monday night goes on into Tuesday
            day = day - pl.any_horizontal(overnight).cast(pl.Int32)
        calendar = day.cast(pl.Date).dt
        axes: dict[Axis, pl.Expr] = {
            "clock": minute,
            "part of day": minute,
            "weekday": calendar.weekday() - 1,
            "day of year": calendar.month().cast(pl.Int32) * 32 + calendar.day(),
            "year": calendar.year(),
            "date": day + _ORDINAL_OF_1970,
        }
        return pl.all_horizontal(
            pl.any_horizontal(_within(axes[span.axis], span) for span in spans)
            for spans in self.conditions
        )


def parse_times(text: str, today: date) -> Times:
    rest = text.lower()
    for pattern, replacement in _REWRITES:
        rest = re.sub(pattern, replacement, rest)
    rest = _SHARED_HALF.sub(_give_half, rest).strip()
    conditions: list[list[Span]] = []
    while rest := _FILLER.sub("", rest, count=1):
        either = rest.startswith("or ")
        span, rest = _phrase(_FILLER.sub("", rest.removeprefix("or "), count=1), today)
        last = conditions[-1][-1] if conditions else None
        if last and last.axis == span.axis:
            if either or not (_is_open(last) or _is_open(span)):
                conditions[-1].append(span)
            elif span.axis != "date" and (last.end, span.start) == (_NEVER, -_NEVER):
                conditions[-1][-1] = replace(last, end=span.end)  # after 10pm, before 2am
            else:
                conditions.append([span])
        elif either or any(spans[0].axis == span.axis for spans in conditions):
            raise GazelabError(f"'{text}' can be read in two ways; filter by one time at once.")
        else:
            conditions.append([span])
    if not conditions:
        raise _not_understood(text)
    return Times(tuple(map(tuple, conditions)))


def _phrase(text: str, today: date) -> tuple[Span, str]:
    """A span with the word that leads it, or a range of two; and the rest of the text."""
    words = _LEAD.match(text)
    assert words
    lead = words[1]
    if not (first := read_span(text[words.end() :], today)):
        raise _not_understood(text)
    span, rest = first
    is_clock = span.axis == "clock"
    if lead and span.axis in ("date", "day of year", "weekday") and re.match(r"(at )?\d", rest):
        following = read_span(rest.removeprefix("at "), today)
        if following and following[0].axis == "clock":
            raise GazelabError(f"'{text}' cannot be one limit; give a day or a time of day.")
    until = re.match(_UNTIL.format("and" if lead == "between" else "to"), rest)
    if until and lead in (None, "from", "between"):
        if not (second := read_span(rest[until.end() :].strip(), today)):
            raise _not_understood(text)
        last, rest = second
        end = last.start if last.axis == "clock" else last.end
        if last.axis != span.axis:
            raise GazelabError(f"'{text}' has two kinds of end; write both in the same way.")
        if end <= span.start and span.axis in ("date", "year"):
            raise GazelabError(f"'{text}' ends before it begins; swap the two.")
        return replace(span, end=end), rest
    if lead in ("around", "about") and is_clock:
        start, end = span.start - _AROUND_MINUTES, span.start + _AROUND_MINUTES + 1
        return Span("clock", start % DAY_MINUTES, end % DAY_MINUTES), rest
    if lead in ("between", "around", "about"):
        raise _not_understood(text)
    if lead and (span.axis == "weekday" or span.end < span.start):
        raise GazelabError(f"'{text}' could mean several things; give a date or a time of day.")
    if lead in ("after", "since", "from"):
        start = span.end if lead == "after" and not is_clock else span.start
        return Span(span.axis, start, _NEVER), rest
    if lead:
        end = span.start if lead == "before" or is_clock else span.end
        return Span(span.axis, -_NEVER, end or DAY_MINUTES), rest
    return span, rest


def _give_half(found: re.Match[str]) -> str:
    """The 2 of "2 to 4pm" is pm, and the 11 of "11 to 1pm" is am."""
    hour, minutes, link, last_hour, last, half = found.groups("")
    if int(hour) % 12 > int(last_hour) % 12:
        half = "a" if half == "p" else "p"
    return f"{hour}{minutes}{half}m{link}{last_hour}{last}"


def _is_open(span: Span) -> bool:
    return _NEVER in (-span.start, span.end)


def _within(value: pl.Expr, span: Span) -> pl.Expr:
    after, before = value.cast(pl.Int32) >= span.start, value.cast(pl.Int32) < span.end
    return after & before if span.start < span.end else after | before


def _not_understood(words: str) -> GazelabError:
    return GazelabError(
        f"'{words}' is not understood as a time; write concepts ; place ; time, with a time like "
        "'after 7pm on Monday', 'morning', 'March 2026' or '2026-03-04'."
    )
