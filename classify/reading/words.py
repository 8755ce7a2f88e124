"""The word that each fixation is on, and the reading measures of each word."""

import numpy as np
from numpy.typing import NDArray

from classify.page import Floats, Ints, Page
from classify.reading.layout import word_lines

GLANCE_FIXATIONS = 5
"""The longest visit to later lines that is only a glance, if the eyes then come back."""


def fixated_words(fixations: Floats, lines: Ints, page: Page) -> Ints:
    """For each fixation, the index of the nearest word on its line, or -1 if it has no line."""
    words = np.full(len(fixations), -1, np.intp)
    of_word = word_lines(page)
    placed = np.isfinite(fixations[:, 2]) & (lines > 0)
    for line in np.unique(of_word):
        here, candidates = placed & (lines == line), np.flatnonzero(of_word == line)
        left_px, width_px = page.boxes[candidates, 0], page.boxes[candidates, 2]
        outside_px = np.abs(fixations[here, 2, None] - left_px - width_px / 2) - width_px / 2
        words[here] = candidates[outside_px.argmin(axis=1)]
    return words


def word_measures(fixations: Floats, lines: Ints, page: Page) -> dict[str, Floats | Ints]:
    """One value for each AOI. A word that was not read in first pass has NaN for that pass.

    A word's first pass is its first run of fixations, if no later word was fixated before it.
    A fixation off the text ends a run, and its time counts for no word. So does a glance ahead,
    except in `total_time_ms` and `fixations`.
    """
    count = len(page.boxes)
    place = np.argsort(np.lexsort((page.boxes[:, 0], word_lines(page))))
    words = fixated_words(fixations, lines, page)
    on_text = np.flatnonzero(words >= 0)
    total_ms = np.bincount(words[on_text], fixations[on_text, 1], count).astype(np.float64)
    fixated = np.bincount(words[on_text], minlength=count)

    reading = on_text[~_glances(fixations[on_text, 2], lines[on_text], page)]
    run = np.cumsum(np.diff(words, prepend=-1) != 0)[reading]
    words, duration_ms = words[reading], fixations[reading, 1]

    furthest = np.maximum.accumulate(place[words])
    advances = np.diff(furthest, prepend=-1) > 0
    entries = np.flatnonzero(advances)
    read = words[entries]
    first_ms, gaze_ms, go_past_ms = np.full((3, count), np.nan)
    first_ms[read] = duration_ms[entries]
    gaze_ms[read] = np.bincount(run, duration_ms)[run[entries]]
    go_past_ms[read] = np.add.reduceat(duration_ms, entries)
    skipped = np.ones(count, np.intp)
    skipped[read] = 0

    back = np.flatnonzero(np.diff(place[words]) < 0)
    return {
        "first_fixation_ms": first_ms,
        "gaze_duration_ms": gaze_ms,
        "go_past_ms": go_past_ms,
        "total_time_ms": total_ms,
        "fixations": fixated,
        "skipped": skipped,
        "regressions_in": np.bincount(words[back + 1], minlength=count),
        "regressions_out": np.bincount(words[back], minlength=count),
    }


def _glances(x_px: Floats, lines: Ints, page: Page) -> NDArray[np.bool_]:
    """Brief visits to lines not yet reached, other than by a return sweep.

    Blinks cause many. Taken for progress, one would make every word above it a skipped word.
    """
    glances = np.zeros(len(lines), np.bool_)
    if not len(lines):
        return glances
    width_px = (page.boxes[:, 0] + page.boxes[:, 2]).max() - page.boxes[:, 0].min()
    leftward = np.diff(x_px, prepend=x_px[0]) < -width_px / 4
    reached = word_lines(page).min()
    for index, line in enumerate(lines):
        if line <= reached or glances[index]:
            continue
        back = np.flatnonzero(lines[index : index + GLANCE_FIXATIONS + 1] <= reached)
        if len(back) and not (leftward[index] and line == reached + 1):
            glances[index : index + back[0]] = True
        else:
            reached = line
    return glances
