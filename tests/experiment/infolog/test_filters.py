"""Filters, on one picture for every half hour of 23 February to 8 March 2026."""

from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiment.infolog.filtering.filters import parse
from tracker import GazelabError

WEDNESDAY = date(2026, 3, 4)
TAKEN = pl.datetime_range(datetime(2026, 2, 23), datetime(2026, 3, 8, 23, 30), "30m", eager=True)
TIMED = pl.DataFrame({"taken": TAKEN.extend_constant(None, 1)}).with_columns(
    text=pl.lit(""), place=None, activity=None, concepts=pl.lit([], pl.List(pl.String))
)
LABELLED = pl.DataFrame(
    {
        "taken": [datetime(2026, 3, 2, 20), datetime(2026, 3, 2, 9), None, None],
        "concepts": [["Teddy_bear", "flower"], ["bearing"], None, []],
        "place": ["Bedroom, home", "Café Blå", None, "home"],
        "activity": [None, "walking", None, None],
        "text": ["", None, "A brown bear (C++) in the morning", "x.y 我的小猫在家"],
    }
)


@pytest.mark.parametrize(
    ("phrase", "first", "last", "count"),
    [
        ("after 7pm on Monday", "02-23 19:00", "03-02 23:30", 20),
        ("Mondays, after 7 P.M.", "02-23 19:00", "03-02 23:30", 20),
        ("before 9:30 today", "03-04 00:00", "03-04 09:00", 19),
        ("between 10pm and 2am yesterday", "03-03 22:00", "03-04 01:30", 8),
        ("yesterday after 22:00 and before 2am", "03-03 22:00", "03-04 01:30", 8),
        ("last night", "03-03 21:00", "03-04 03:30", 14),
        ("this morning", "03-04 08:00", "03-04 11:30", 8),
        ("today early morning", "03-04 04:00", "03-04 07:30", 8),
        ("today after 7:30 in the evening", "03-04 19:30", "03-04 23:30", 9),
        ("today 2-4pm", "03-04 14:00", "03-04 15:30", 4),
        ("today from 11 to 1pm", "03-04 11:00", "03-04 12:30", 4),
        ("today from 10pm until midnight", "03-04 22:00", "03-04 23:30", 4),
        ("today before midnight", "03-04 00:00", "03-04 23:30", 48),
        ("today before 1am or after 11pm", "03-04 00:00", "03-04 23:30", 4),
        ("today around noon", "03-04 11:30", "03-04 12:30", 3),
        ("March 4th at 3pm", "03-04 15:00", "03-04 15:30", 2),
        ("2026-03-04 15:30", "03-04 15:30", "03-04 15:30", 1),
        ("weekend", "02-28 00:00", "03-08 23:30", 4 * 48),
        ("last weekend", "02-28 00:00", "03-01 23:30", 2 * 48),
        ("Sat to Mon", "02-23 00:00", "03-08 23:30", 6 * 48),
        ("Tuesday or Thursday afternoon", "02-24 12:00", "03-05 16:30", 40),
        ("March 2026", "03-01 00:00", "03-08 23:30", 8 * 48),
        ("last month", "02-23 00:00", "02-28 23:30", 6 * 48),
        ("in Feb.", "02-23 00:00", "02-28 23:30", 6 * 48),
        ("last week", "02-23 00:00", "03-01 23:30", 7 * 48),
        ("last Wednesday", "02-25 00:00", "02-25 23:30", 48),
        ("2 days ago", "03-02 00:00", "03-02 23:30", 48),
        ("25/02/2026", "02-25 00:00", "02-25 23:30", 48),
        ("March 4, 2026", "03-04 00:00", "03-04 23:30", 48),
        ("after 2026-03-06", "03-07 00:00", "03-08 23:30", 2 * 48),
        ("since 6 March", "03-06 00:00", "03-08 23:30", 3 * 48),
        ("between 2026-02-27 and 2026-03-01", "02-27 00:00", "03-01 23:30", 3 * 48),
    ],
)
def test_a_time_phrase_picks_its_pictures(phrase, first, last, count):
    for text in (phrase, f" ; ; {phrase}"):
        taken = TIMED.filter(parse(text, WEDNESDAY).mask(TIMED))["taken"].dt.strftime("%m-%d %H:%M")
        assert (taken[0], taken[-1], len(taken)) == (first, last, count)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", [0, 1, 2, 3]),
        ("flower teddy bear ; bedroom home ; after 7pm on Monday", [0]),
        ("BEAR", [0, 2]),
        ('"teddy bear"', [0]),
        ("bear -flower", [2]),
        ("flower or walking", [0, 1]),
        ("c++", [2]),
        (".*", []),
        ("小猫", [3]),
        ("; CAFÉ", [1]),
        ("; -home", [1, 2]),
        ("morning", [1]),
        ("morning ;", [2]),
        ("walking ; Monday", [1]),
    ],
)
def test_concepts_and_places_are_whole_words(text, rows):
    assert parse(text).mask(LABELLED).nonzero()[0].tolist() == rows


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("flower after 7pm", "'flower after 7pm' is not understood"),
        ("after 7", "'7' could be 7am or 7pm"),
        (";; Monday lunchtime", "'lunchtime' is not understood"),
        (";; 04/03/2026", "2026-03-04 or 2026-04-03"),
        ("04/03/2026", "2026-03-04 or 2026-04-03"),
        (";; 30 February", "'30 february' is not a date"),
        (";; 25:00", "'25:00'"),
        (";; after Monday", "'after monday'"),
        (";; Monday morning or Tuesday evening", "two ways"),
        (";; Monday morning, Tuesday evening", "two ways"),
        (";; since yesterday 3pm", "one limit"),
        (";; 2026-03-04 to 2026-03-01", "ends before"),
        (";; after 2026-03-04 before 2026-03-01 or", "not understood"),
        ("a ; b ; today ; d", "three parts"),
        ('"teddy bear', "quotation mark"),
        ("cat or", "ends with 'or'"),
        ("not cat", "-cat"),
        ("x" * 301, "300 characters"),
    ],
)
def test_what_is_unclear_is_named(text, named):
    with pytest.raises(GazelabError, match=named):
        parse(text)


WORDS = (
    'after between and or to - ; " 7 7pm 0:00 99999999999 days ago last May night 2026 \\ ( _ \0'
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*WORDS.split(), "\ud800"]), max_size=6), st.booleans())
def test_any_text_gives_a_mask_or_a_message(words, as_time):
    try:
        assert len(parse(";;" * as_time + " ".join(words)).mask(LABELLED)) == 4
    except GazelabError as error:
        assert str(error).endswith(".")
