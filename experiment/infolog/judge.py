"""Gives a segment its reading condition and comprehension."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from classify.features.events import page_events
from classify.models.files import load_model, starting_model
from classify.models.outcome import Outcome
from classify.online import Labeller
from classify.page import Page
from classify.reading.detection import reading_fixations
from experiment.infolog.log import Segment
from tracker import GazelabError

LEAST_READING_MS = 3000
"""About a line and a half."""
_LABELS = ("condition", "comprehension")
_LEAST_SENT = 0.5


class Judge:
    """It adapts to the reader, and to their ratings, for as long as it lives."""

    def __init__(self, model_files: Sequence[Path] = ()) -> None:
        models = {}
        for path in [*map(starting_model, _LABELS), *model_files]:
            model = load_model(path)
            outcome: Outcome | None = getattr(model, "outcome", None)
            estimates = model.label == "comprehension"
            if model.label not in _LABELS or not outcome or bool(outcome.classes) == estimates:
                raise GazelabError(
                    f"The model {path} predicts {model.label}; give one of condition as classes, "
                    "or of comprehension as a number."
                )
            models[model.label] = model
            if estimates:
                self._scale = outcome.limits
        self._labeller = Labeller(list(models.values()))

    def judge(self, segment: Segment, page: Page) -> Segment:
        segment = replace(segment, duration_ms=page.duration_ms)
        if page.samples is None or not len(page.samples):
            return segment
        fixations = page_events(page).fixations
        read = fixations[reading_fixations(fixations, segment.screen)]
        reading_ms = round(float(read[:, 1].sum()), 1)
        if reading_ms < LEAST_READING_MS:
            # Eyes that are elsewhere read nothing, but a tracker that is silent tells nothing.
            sent = np.ptp(page.samples[:, 0]) >= _LEAST_SENT * (page.duration_ms - LEAST_READING_MS)
            return replace(segment, reading_ms=reading_ms if sent else None)
        reading = _between(page, read[0, 0], read[-1, 0] + read[-1, 1])
        labels = {label.label: label for label in self._labeller.label(reading)}
        truth = {}
        if segment.rating:
            truth["comprehension"] = float(np.interp(segment.rating, (1, 5), self._scale))
        self._labeller.learn(reading, truth)
        estimate = np.interp(float(labels["comprehension"].prediction), self._scale, (1, 5))
        return replace(
            segment,
            reading_ms=reading_ms,
            condition=str(labels["condition"].prediction),
            comprehension=round(float(estimate), 2),
            model=labels["comprehension"].model,
        )


def _between(page: Page, start_ms: float, end_ms: float) -> Page:
    """A screen can stay up long after its reading is over."""
    assert page.samples is not None
    samples = page.samples[(page.samples[:, 0] >= start_ms) & (page.samples[:, 0] < end_ms)]
    return replace(page, duration_ms=end_ms - start_ms, samples=samples - (start_ms, 0, 0))
