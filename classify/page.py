"""What a model may see of a page, and, apart from that, what it is asked to predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.screen import Screen

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

Truth = Mapping[str, Any]
"""By label: a page's value or, for `target`, one number for each AOI, with NaN where unknown."""


@dataclass(frozen=True)
class Page:
    """Gaze and geometry only: no truth, no click, and no place in the protocol."""

    aois: Sequence[str]
    boxes: Floats
    """x_px, y_px, w_px, h_px of each AOI."""
    duration_ms: float
    samples: Floats | None = None
    """t_ms, x_px, y_px in time order, with NaN positions where the eyes were lost."""
    fixations: Floats | None = None
    """onset_ms, duration_ms, x_px, y_px; used where there are no samples."""
    screen: Screen | None = None
    words: Sequence[str] | None = None
    """Each AOI's text, in reading order, if the AOIs are words."""
    lines: Floats | None = None
    """Each word's line, from 1, if the study gives it."""
    skips: Sequence[str] = ()
    """Labels that mean nothing here, since they belong to a session's other scenarios."""
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """Results that several models need of this page, such as its fixations, kept by name."""

    def without_samples(self) -> "Page":
        """A large study has no room for them. What was derived from them so far is kept."""
        page = replace(self, samples=None)
        page.derived.update(self.derived)
        return page

    def without_last(self, cut_ms: float) -> "Page":
        """As if it had ended that much sooner."""
        end_ms = max(self.duration_ms - cut_ms, 0)
        samples, fixations = self.samples, self.fixations
        if samples is not None:
            samples = samples[samples[:, 0] < end_ms]
        if fixations is not None:
            fixations = fixations[~(fixations[:, 0] >= end_ms)]
            fixations[:, 1] = np.fmin(fixations[:, 1], end_ms - fixations[:, 0])
        return replace(self, duration_ms=end_ms, samples=samples, fixations=fixations)


class Label(NamedTuple):
    aoi: str | None
    label: str
    prediction: int | float | str
    probability: float | None
    model: str
    probabilities: Mapping[str, float] | None = None
    """Of every class, if the label is a page's class."""
    interval: tuple[float, float] | None = None
    """Holds the truth 8 times in 10, if the label is a number."""


def skipped_labels(row: Mapping[str, Any]) -> list[str]:
    """From a row of the `pages` table."""
    return [label for label in str(row.get("skips_labels") or "").split(";") if label]


def page_samples(t_s: Floats, x_px: Floats, y_px: Floats, onset_s: float) -> Floats:
    """Samples at the precision of the study tables, so that live and exported labels agree."""
    return np.column_stack([to_ms(t_s, onset_s), np.round(x_px, 2), np.round(y_px, 2)])


def to_ms(t_s: Floats | float, origin_s: float) -> Floats:
    return np.asarray(np.round((t_s - origin_s) * 1000, 3))
