"""Tells which pictures are near-identical, by MinHash over their pairs of neighbouring words."""

import zlib
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from experiment.infolog.index.store import Row

_BANDS, _BAND = 16, 4
_LEAST_SHARED = 0.75
_LEAST_WORDS = 12
"""With fewer, as in most photos, only the same pixels count."""
_MOST_RIVALS = 20
"""In each band. Screenshots of one program share many bands, and the latest matter most."""
_MULTIPLIERS = np.array(
    [pow(0x9E3779B97F4A7C15, power + 1, 2**64) for power in range(_BANDS * _BAND)], np.uint64
)
Signature = NDArray[np.uint32]


class Groups:
    """A picture is compared with each group's first, so scrolling never chains pages together."""

    def __init__(self, rows: pa.Table) -> None:
        self._firsts: dict[int, Signature] = {}
        self._bands: dict[bytes, list[int]] = defaultdict(list)
        for group, signature in zip(rows["group"].to_pylist(), rows["signature"], strict=True):
            if group not in self._firsts:
                self._found(group, np.asarray(signature.values))
        self._next = max(self._firsts, default=-1) + 1

    def join(self, content: Row) -> Row:
        signature = _signature(content["text"].casefold().split(), content["digest"])
        rivals = {one for band in _bands(signature) for one in self._bands[band][-_MOST_RIVALS:]}
        shares = ((np.mean(self._firsts[one] == signature), one) for one in rivals)
        share, group = max(shares, default=(0, 0))
        if share < _LEAST_SHARED:
            group, self._next = self._next, self._next + 1
            self._found(group, signature)
        return {"group": group, "signature": signature}

    def _found(self, group: int, signature: Signature) -> None:
        self._firsts[group] = signature
        for band in _bands(signature):
            self._bands[band].append(group)


def _signature(words: list[str], digest: str) -> Signature:
    parts = map(" ".join, pairwise(words)) if len(words) >= _LEAST_WORDS else [digest]
    hashes = np.array([zlib.crc32(part.encode()) for part in parts], np.uint64)
    return np.asarray((hashes[:, None] * _MULTIPLIERS).min(axis=0) >> np.uint64(32), np.uint32)


def _bands(signature: Signature) -> list[bytes]:
    return [band.tobytes() for band in signature.reshape(_BANDS, _BAND)]
