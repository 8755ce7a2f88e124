"""Finds trials among markers that have no fixed vocabulary."""

import re
from math import inf

import polars as pl

from tracker.files.vendors.contents import Trial

_WORD_END = r"(?![a-z])"
_TRIAL = (
    re.compile(rf"(trialid|(start|begin)[\W_]*trial|trial[\W_\d]*(start|begin)){_WORD_END}", re.I),
    re.compile(rf"(trial_result|(stop|end)[\W_]*trial|trial[\W_\d]*(stop|end)){_WORD_END}", re.I),
)
_RECORDING = (re.compile(f"start{_WORD_END}", re.I), re.compile(f"stop{_WORD_END}", re.I))
_INSTANT_MS = 1e-4


def marked_trials(markers: pl.DataFrame, or_recordings: bool = False) -> list[Trial]:
    """From each start marker up to and including its stop marker, or up to the next start.

    A stop with no start is left over from an earlier connection, and means nothing.
    """
    for start, stop in (_TRIAL, _RECORDING) if or_recordings else (_TRIAL,):
        trials: list[Trial] = []
        for time_ms, text in markers.select("session_ms", "text").iter_rows():
            running = bool(trials) and trials[-1].end_ms == inf
            if start.match(text):
                if running:
                    trials[-1].end_ms = time_ms
                trials.append(Trial(str(len(trials) + 1), time_ms, inf, {"marker": text}))
            elif running and stop.match(text):
                trials[-1].end_ms = time_ms + _INSTANT_MS
        if trials:
            return trials
    return []
