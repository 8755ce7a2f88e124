"""Scores every picture by keywords and by meaning, each weighted by what was looked at.

No score is approximate or cut off, so the narrowest filter still has its best matches.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from classify.page import Floats

SCORED = ["terms", "term_counts", "term_attention", "chunk_meanings", "chunk_attention"]
_UNSEEN_WEIGHT = 0.7
"""What was on the screen but never looked at can still be found."""
_KEYWORD_SHARE = 0.5
_K1, _B = 1.2, 0.5
"""BM25's saturation, and its allowance for length."""
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_TERM = re.compile(f"[{_IDEOGRAPHS}]|[^\\W_{_IDEOGRAPHS}]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ied|ing|es|ed|(?<!s)s|e|y)$")
_FUNCTION_WORDS = """a about an and are as at be by did do does for from had has have he her his how
i in is it its of on or s she that the their they this to was were what when where which who
why with"""


@lru_cache(100_000)
def terms_of(text: str) -> tuple[int, ...]:
    """A number for each word, whatever its case, accents or English ending."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return tuple(zlib.crc32(_ENDING.sub("", word).encode()) for word in _TERM.findall(plain))


def matrix(lists: pa.ListArray, rows: int) -> NDArray[np.float32]:
    return np.asarray(lists.flatten()).reshape(rows, -1)


class TextScorer:
    def __init__(self, rows: pa.Table) -> None:
        self._count = rows.num_rows
        self._counts, self._attention = _flat(rows["term_counts"]), _flat(rows["term_attention"])
        sizes = np.asarray(pc.list_value_length(rows["terms"]))
        self._pictures = np.repeat(np.arange(self._count, dtype=np.int32), sizes)
        self._damping = _K1 * (1 - _B + _B * sizes * self._count / max(sizes.sum(), 1))
        # Each term with its position below it: sorted, they are an inverted index.
        self._postings = _flat(rows["terms"]).astype(np.uint64) << np.uint64(32)
        self._postings |= np.arange(len(self._postings), dtype=np.uint32)
        self._postings.sort()
        self._vectors = [np.asarray(part.flatten()) for part in rows["chunk_meanings"].chunks]
        self._chunk_weights = _weight(_flat(rows["chunk_attention"]))
        chunks = np.asarray(pc.list_value_length(rows["chunk_attention"]))
        self._has_text = chunks > 0
        self._first_chunks = (np.cumsum(chunks) - chunks)[self._has_text]

    def scores(self, text: str, vector: NDArray[np.float32], use_gaze: bool) -> Floats:
        keywords, meaning = self._keywords(text, use_gaze), self._meaning(vector, use_gaze)
        scores = _KEYWORD_SHARE * keywords + (1 - _KEYWORD_SHARE) * meaning
        return np.where(self._has_text | (keywords > 0), scores, np.nan)

    def _keywords(self, text: str, use_gaze: bool) -> Floats:
        """BM25, as a share of what a picture of usual length gets for having each word once."""
        scores, whole = np.zeros(self._count), 1e-9
        for found in self._occurrences(text):
            rarity = np.log1p((self._count - len(found) + 0.5) / (len(found) + 0.5))
            pictures, counts = self._pictures[found], self._counts[found]
            gains = rarity * (_K1 + 1) * counts / (counts + self._damping[pictures])
            scores[pictures] += gains * (_weight(self._attention[found] / 255) if use_gaze else 1)
            whole += rarity
        return scores / whole

    def _occurrences(self, text: str) -> Iterator[NDArray[np.intp]]:
        terms = set(terms_of(text))
        for term in terms - set(terms_of(_FUNCTION_WORDS)) or terms:
            limits = np.array([term << 32, term << 32 | 0xFFFFFFFF], np.uint64)
            start, end = np.searchsorted(self._postings, limits)
            yield self._postings[start:end].astype(np.uint32).astype(np.intp)

    def _meaning(self, vector: NDArray[np.float32], use_gaze: bool) -> Floats:
        """The cosine of the picture's best chunk."""
        scores = np.zeros(self._count)
        if self._has_text.any():
            parts = [part.reshape(-1, len(vector)) @ vector for part in self._vectors]
            cosines = np.concatenate(parts).clip(0) * (self._chunk_weights if use_gaze else 1)
            scores[self._has_text] = np.maximum.reduceat(cosines, self._first_chunks)
        return scores


def _flat(column: pa.ChunkedArray) -> NDArray[Any]:
    return np.asarray(pc.list_flatten(column))


def _weight(attention: Floats) -> Floats:
    return _UNSEEN_WEIGHT + (1 - _UNSEEN_WEIGHT) * attention
