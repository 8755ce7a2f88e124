from random import Random

import numpy as np
import pytest
from PIL import Image

from stimuli import StimulusError
from stimuli.areas import Box
from stimuli.fonts import default_font
from stimuli.text import WORD, Typeface, draw_words, lay_out
from stimuli.typos import plant_typos

FACE = Typeface(default_font(), 20, 1.5)
AREA = Box(20, 10, 300, 380)
TEXT = "Prices *rose* by <b>5%</b> & “nobody” in Zürich\r\n\r\nnoticed, =1+1 or {cared}."


def test_no_character_is_markup_and_paragraphs_start_a_line():
    words = lay_out(TEXT, AREA, FACE, "The text")
    assert [word.text for word in words] == TEXT.split()
    noticed = next(word for word in words if word.text == "noticed,")
    assert noticed.box.x_px == AREA.x_px
    assert {word.line for word in words} == set(range(1, words[-1].line + 1))


def test_all_the_ink_is_in_the_boxes_and_every_box_has_some():
    words, picture = lay_out(TEXT, AREA, FACE, "The text"), Image.new("RGB", (400, 400), "white")
    draw_words(picture, words, FACE, "black")
    ink = np.asarray(picture)[..., 0] < 128
    for box in (word.box for word in words):
        assert box.right <= AREA.right
        inside = np.s_[box.y_px : box.bottom, box.x_px - 1 : box.right + 1]
        assert ink[inside].any()
        ink[inside] = False
    assert not ink.any()


def test_chinese_breaks_between_characters():
    assert WORD.findall("我读了\u3002 OK") == ["我", "读", "了\u3002", "OK"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word " * 100, "room for 60 of its 100 words"),
        ("w" * 40, "wider than the screen"),
        ("a 看", r"'看' \(U\+770B\), which DejaVuSans.ttf lacks"),
        ("שלום", "right to left"),
    ],
)
def test_what_cannot_be_shown_is_refused(text, message):
    with pytest.raises(StimulusError, match=f"The text .*{message}"):
        lay_out(text, AREA, FACE, "The text")


def test_typos_are_seeded_and_are_the_only_change():
    text = "Several Londoners watched another beautiful morning without speaking together."
    changed, typos = plant_typos(text, 3, Random(1), "The text")
    assert (changed, typos) == plant_typos(text, 3, Random(1), "The text")
    pairs = [(a, b) for a, b in zip(text.split(), changed.split(), strict=True) if a != b]
    assert [a.strip(".") for a, _ in pairs] == [typo.original for typo in typos]
    assert all(sorted(a) == sorted(b) and a.islower() for a, b in pairs) and len(pairs) == 3
    with pytest.raises(StimulusError, match="has 7 words"):
        plant_typos(text, 8, Random(1), "The text")
