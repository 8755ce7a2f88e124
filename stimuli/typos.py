"""Plants spelling errors for a proofreader to find."""

import re
from collections.abc import Collection
from random import Random
from typing import NamedTuple

from stimuli import StimulusError

_LONG_WORD = re.compile(r"(?<![\w'\u2019-])[^\W\d_]{6,}(?![\w'\u2019-])")


class Typo(NamedTuple):
    start: int
    original: str


def plant_typos(text: str, count: int, random: Random, name: str) -> tuple[str, list[Typo]]:
    """One error in each of `count` equal stretches of the text.

    Two inner letters of a long word change places, so the text keeps its length and its layout.
    Capitalised words are left alone, since a reader cannot know how a name is spelt.
    """
    vocabulary = set(_LONG_WORD.findall(text.lower()))
    candidates = [
        (found, swaps)
        for found in _LONG_WORD.finditer(text)
        if found[0].islower() and (swaps := _swaps(found[0], vocabulary))
    ]
    if len(candidates) < count:
        raise StimulusError(
            f"{name} has {len(candidates)} words that are long enough to misspell, and {count} "
            "errors are wanted; lower the block's errors, or use a longer passage."
        )
    letters, typos = list(text), []
    for part in range(count):
        first, stop = (len(candidates) * edge // count for edge in (part, part + 1))
        found, swaps = random.choice(candidates[first:stop])
        letters[found.start() : found.end()] = random.choice(swaps)
        typos.append(Typo(found.start(), found[0]))
    return "".join(letters), typos


def _swaps(word: str, vocabulary: Collection[str]) -> list[str]:
    # The last two letters stay, since swapping there often makes a word: centres, centers.
    swapped = (word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(1, len(word) - 3))
    return [typo for typo in swapped if typo not in vocabulary]
