"""Weighs a picture's words by the gaze on them."""

from collections.abc import Sequence

import numpy as np

from classify.page import Floats
from experiment.infolog.index.scoring import terms_of
from experiment.infolog.index.store import Row

_SPREAD_DEG = 0.8
"""A tracker's error, and the words beside the one that is fixated."""
_REACH = 2.5
"""In spreads: a fixation further from a word gives it nothing."""
_NOTICED_MS = 80
"""After this long a word has 63% of the attention that it can get."""
_UNKNOWN = 0.5
"""Without gaze, a word ranks between one that was read and one that was not."""


def looked_ms(boxes: Floats, fixations: Floats, px_per_deg: float) -> Floats:
    """Each fixation's time, shared among the words near it."""
    times_ms = np.zeros(len(boxes))
    for _, duration_ms, *point in fixations:
        outside_px = np.maximum(boxes[:, :2] - point, point - boxes[:, :2] - boxes[:, 2:]).clip(0)
        spreads = np.hypot(*outside_px.T) / (_SPREAD_DEG * px_per_deg)
        shares = np.where(spreads < _REACH, np.exp(-(spreads**2) / 2), 0)
        times_ms += duration_ms * shares / max(shares.sum(), 1)
    return times_ms


def weighted(content: Row, times_ms: Floats | None, labels: Sequence[str]) -> Row:
    """The columns that scoring needs. `labels` are keywords too."""
    words = content["text"].split()
    attention = np.full(len(words), _UNKNOWN)
    if times_ms is not None:
        attention = -np.expm1(-times_ms / _NOTICED_MS)
    each = [terms_of(word) for word in (*words, *labels)]
    found = np.array([term for terms in each for term in terms], np.uint32)
    terms, places, counts = np.unique(found, return_inverse=True, return_counts=True)
    most = np.zeros(len(terms))
    levels = np.append(attention, [_UNKNOWN] * len(labels))
    np.maximum.at(most, places, np.repeat(levels, [len(terms) for terms in each] or 0))
    starts = np.array(content["chunk_starts"], int)
    chunks = np.add.reduceat(attention, starts) / np.diff(starts, append=len(words))
    times_ms = np.zeros(len(words)) if times_ms is None else times_ms
    return {
        "looked_ms": times_ms.astype(np.float32),
        "read_ms": float(times_ms.sum()),
        "terms": terms,
        "term_counts": counts.clip(0, 255).astype(np.uint8),
        "term_attention": np.round(most * 255).astype(np.uint8),
        "chunk_attention": chunks.astype(np.float32),
    }
