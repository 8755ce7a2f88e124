"""What a model may see of a page, and, apart from that, what it is asked to predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.scene import Rectangle, Scene
from tracker.screen import Screen

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

IMAGE = "image"
"""The name of the AOI that is a page's one picture."""
SCALES = "scale"
"""How the name of an AOI begins if it holds rating scales."""

IMAGE_LABEL = "target"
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
    frame: Rectangle | None = None
    """Where the page's one picture is; None means the whole screen."""
    scene: Scene | None = None
    """What was shown in the frame, if that is known."""
    pupil: Floats | None = None
    """t_ms and size, for each sample: mm or else arbitrary units, with NaN where lost."""
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """Results that several models need of this page, such as its fixations, kept by name."""

    @property
    def has_gaze(self) -> bool:
        """A page without any gets no label."""
        rows = self.fixations if self.samples is None else self.samples
        return rows is not None and not np.isnan(rows[:, -1]).all()

    def without_samples(self) -> "Page":
        """A large study has no room for them. What was derived from them so far is kept."""
        page = replace(self, samples=None, pupil=None)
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
        pupil = None if self.pupil is None else self.pupil[self.pupil[:, 0] < end_ms]
        return replace(self, duration_ms=end_ms, samples=samples, fixations=fixations, pupil=pupil)

    def without_scales(self) -> "Page":
        """On a page with rating scales, only the looks at the picture, joined end to end.

        The time on the scales goes too: it would pass for blinks, and tells how far they moved.
        """
        if not (self.frame and any(aoi.startswith(SCALES) for aoi in self.aois)):
            return self
        if self.samples is not None:
            kept = _within(self.frame, self.samples[:, 1:])
            samples, cut_ms = _joined(self.samples, kept, self.duration_ms)
            pupil = None
            if self.pupil is not None:
                pupil = np.column_stack([samples[:, 0], self.pupil[kept, 1]])
            return replace(
                self, duration_ms=self.duration_ms - cut_ms, samples=samples, pupil=pupil
            )
        if self.fixations is None:
            return self
        kept = _within(self.frame, self.fixations[:, 2:])
        fixations, cut_ms = _joined(self.fixations, kept, self.duration_ms)
        if np.isnan(self.fixations[:, 0]).any():
            cut_ms = float(np.nansum(self.fixations[~kept, 1]))
        return replace(self, duration_ms=max(self.duration_ms - cut_ms, 0), fixations=fixations)


def picture_frame(aois: Sequence[str], boxes: Floats) -> Rectangle | None:
    if IMAGE not in aois:
        return None
    x_px, y_px, w_px, h_px = boxes[aois.index(IMAGE)].tolist()
    return x_px, y_px, w_px, h_px


def _within(frame: Rectangle, points: Floats) -> NDArray[np.bool_]:
    """A lost point counts if gaze was in the frame both before and after it."""
    in_range = (points >= frame[:2]) & (points < np.add(frame[:2], frame[2:]))
    inside = in_range[:, 0] & in_range[:, 1]
    known = np.flatnonzero(~np.isnan(points).any(axis=1))
    if not len(known):
        return np.zeros(len(points), bool)
    return np.asarray(np.interp(np.arange(len(points)), known, inside[known].astype(float)) == 1)


def _joined(rows: Floats, kept: NDArray[np.bool_], end_ms: float) -> tuple[Floats, float]:
    """The kept rows, with the others' time taken out of the first column; and that time."""
    cut_ms = np.where(kept, 0, np.nan_to_num(np.diff(rows[:, 0], append=end_ms)))
    joined = rows[kept]
    joined[:, 0] = np.round(joined[:, 0] - np.cumsum(cut_ms)[kept], 3)
    return joined, float(cut_ms.sum().round(3))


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
