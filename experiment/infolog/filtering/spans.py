"""The words for one stretch of time, such as "7pm", "Monday" or "4 March 2026"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from tracker import GazelabError

Axis = Literal["clock", "part of day", "weekday", "day of year", "year", "date"]
DAY_MINUTES = 24 * 60
PARTS_OF_DAY = {  # from and until which hour
    "early morning": (4, 8),
    "morning": (8, 12),
    "afternoon": (12, 17),
    "evening": (17, 21),
    "night": (21, 4),
}
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAY = r"(mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?"
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?(?![:.]\d| ?[ap]m)"
_YEAR = r"((?:19|20)\d\d)"


@dataclass(frozen=True)
class Span:
    """From `start` until just before `end`. It wraps around if `end` is the smaller.

    The unit is the minute of the day, the weekday from 0, the year, the date's ordinal, or for a
    day of the year 32 times the month plus the day.
    """

    axis: Axis
    start: int
    end: int


def read_span(text: str, today: date) -> tuple[Span, str] | None:
    """The span that the lower-case `text` begins with, and the rest of the text."""
    for pattern, make in _patterns(today):
        if found := re.match(rf"(?:{pattern})(?=$|[ -])", text):
            try:
                return make(*found.groups()), text[found.end() :].strip()
            except (ValueError, OverflowError) as error:
                raise GazelabError(f"'{found[0]}' is not a date or a time; check it.") from error
    return None


def _patterns(today: date) -> list[tuple[str, Callable[..., Span]]]:
    """The first that fits counts."""

    def last_weekday(name: str) -> Span:
        return _days(today - timedelta((today.weekday() - _WEEKDAYS.index(name[:3]) - 1) % 7 + 1))

    def last_days(count: str, unit: str) -> Span:
        days = int(count) * (7 if unit == "week" else 1)
        return _days(today - timedelta(days), days + 1)

    return [
        (_YEAR + r"[-/.](\d\d?)[-/.](\d\d?)", lambda y, m, d: _days(date(int(y), int(m), int(d)))),
        (r"(\d\d?)([-/.])(\d\d?)[-/.]" + _YEAR, _numeric_date),
        (_YEAR + r"[-/](\d\d?)", lambda year, month: _month(int(year), int(month))),
        (f"{_DAY} (?:of )?{_MONTH}(?: {_YEAR})?", _named_date),
        (f"{_MONTH} (?:the )?{_DAY}(?: {_YEAR})?", lambda m, day, y: _named_date(day, m, y)),
        (f"{_MONTH}(?: (?:of )?{_YEAR})?", lambda month, year: _named_date(None, month, year)),
        (_YEAR, lambda year: Span("year", int(year), int(year) + 1)),
        ("today", lambda: _days(today)),
        ("yesterday", lambda: _days(today - timedelta(1))),
        (r"(\d+) days? ago", lambda count: _days(today - timedelta(int(count)))),
        (r"(?:last|past) (\d+) (day|week)s?", last_days),
        ("(this|last) (weekend|week|month|year)", lambda *words: _recent(today, *words)),
        (f"last {_WEEKDAY}", last_weekday),
        ("weekends?", lambda: Span("weekday", 5, 7)),
        ("weekdays?", lambda: Span("weekday", 0, 5)),
        (_WEEKDAY, lambda name: Span("weekday", day := _WEEKDAYS.index(name[:3]), day + 1)),
        (f"({'|'.join(PARTS_OF_DAY)})s?", _part_of_day),
        (r"(\d\d?)(?:[:.h](\d\d))?(?: ?([ap]m))?", _clock),
    ]


def _days(first: date, count: int = 1) -> Span:
    return Span("date", first.toordinal(), first.toordinal() + count)


def _month(year: int, month: int) -> Span:
    first, following = date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)
    return _days(first, (following - first).days)


def _part_of_day(name: str) -> Span:
    start_hour, end_hour = PARTS_OF_DAY[name]
    return Span("part of day", start_hour * 60, end_hour * 60)


def _numeric_date(first: str, mark: str, second: str, year: str) -> Span:
    day, month = int(first), int(second)
    if mark != "." and day != month and max(day, month) <= 12:
        raise GazelabError(
            f"'{first}{mark}{second}{mark}{year}' could be either of two dates; "
            f"write {year}-{month:02}-{day:02} or {year}-{day:02}-{month:02}."
        )
    return _days(date(int(year), month, day) if month <= 12 else date(int(year), day, month))


def _named_date(day: str | None, month_name: str, year: str | None) -> Span:
    month = _MONTHS.index(month_name[:3]) + 1
    if year:
        return _days(date(int(year), month, int(day))) if day else _month(int(year), month)
    if day:
        place = 32 * month + date(2000, month, int(day)).day  # a leap year has every day
        return Span("day of year", place, place + 1)
    return Span("day of year", 32 * month, 32 * (month + 1))


def _recent(today: date, which: str, unit: str) -> Span:
    back = int(which == "last")
    monday = today - timedelta(today.weekday() + 7 * back)
    if unit == "week":
        return _days(monday, 7)
    if unit == "weekend":
        return _days(monday + timedelta(5), 2)
    if unit == "year":
        return Span("year", today.year - back, today.year - back + 1)
    year, month = divmod(today.year * 12 + today.month - 1 - back, 12)
    return _month(year, month + 1)


def _clock(hours: str, minutes: str | None, half: str | None) -> Span:
    """The whole hour, unless it has minutes."""
    hour, minute = int(hours), int(minutes or 0)
    if minute > 59 or hour * 60 + minute > DAY_MINUTES or (half == "am" and hour > 12):
        raise ValueError
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "pm")
    elif not minutes and 1 <= hour <= 12:
        raise GazelabError(f"'{hours}' could be {hour}am or {hour}pm; write which.")
    start = hour % 24 * 60 + minute
    return Span("clock", start, start + (1 if minutes else 60))
