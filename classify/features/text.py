"""Gaze on a text, in letters and lines, so that its font and place on the screen do not matter.

The layout alone is never a feature: it would let a model recognise texts instead of readers' ways.
"""

import math

import numpy as np

from classify.features.summary import Features, correlation, entropy, mean, numbered, quantiles
from classify.page import Floats, Page

_STEP_LETTERS = np.array([-30, -12, -4, 0, 4, 8, 12, 18, 30])
_PARTS = 40


def text_features(page: Page, fixations: Floats, page_s: float, log_sweeps: float) -> Features:
    if not page.words:
        return {}
    left, top, width, height = page.boxes.T
    letters = max(sum(map(len, page.words)), 1)
    features = {
        "s_per_letter": math.log(page_s / letters),
        "fixations_per_letter": math.log((len(fixations) + 1) / letters),
        "sweeps_per_letter": log_sweeps - math.log(letters),
    }
    if len(fixations) < 2:
        return features
    middles = top + height / 2
    starts = np.flatnonzero(np.diff(middles, prepend=-np.inf) > 0.8 * mean(height))
    lines_y = np.sort(middles[starts])
    pitch_px = (lines_y[-1] - lines_y[0]) / max(len(starts) - 1, 1) or 2 * mean(height)
    letter_px = float(width.sum()) / letters
    start_px, width_px = left.min(), (left + width).max() - left.min()

    x, y = fixations[:, 2], fixations[:, 3]
    right, down = np.diff(x) / letter_px, np.diff(y) / pitch_px
    along = np.abs(down) < 0.7
    sweeps = (right * letter_px < -0.5 * width_px) & (down > 0)
    steps = np.bincount(np.searchsorted(_STEP_LETTERS, right), minlength=len(_STEP_LETTERS) + 1)
    line = np.clip(np.rint((y - lines_y[0]) / pitch_px), 0, len(starts) - 1)
    progress = (line + np.clip((x - start_px) / width_px, 0, 0.999)) / len(starts)
    parts = np.bincount((progress * _PARTS).astype(np.intp), minlength=_PARTS)
    word = (progress * len(page.words)).astype(np.intp)
    looks = np.bincount(word, minlength=len(page.words))
    high, low = quantiles((y - lines_y[0]) / (pitch_px * len(starts)), (0.05, 0.95))
    return features | {
        "highest_reach": high,
        "lowest_reach": low,
        "height_covered": math.log(low - high + 0.05),
        **numbered("step_letters", np.sqrt(steps / len(right)).tolist()),
        **numbered("forward_letters", quantiles(np.log(right[right > 1]), (0.25, 0.5, 0.75))),
        "along_line": mean(along),
        "line_skips": mean(down > 1.5),
        "line_returns": mean(down < -0.7),
        "regressions": mean(along & (right < -1) & ~sweeps),
        "sweeps_per_line": math.sqrt(sweeps.sum() / len(starts)),
        "words_seen": mean(looks > 0),
        "words_seen_again": mean(looks > 1),
        "parts_seen": mean(parts > 0),
        "parts_entropy": entropy(parts),
        "progress_trend": correlation(progress, np.arange(len(x), dtype=float)),
        "progress_behind": mean(np.maximum.accumulate(progress) - progress),
    }
