"""The fixation cross before each page, which also measures how far the tracker has drifted."""

from collections import deque
from typing import NamedTuple

from experiment.screens.view import Fixate, View
from experiment.session.gaze_watch import GLANCE_S
from experiment.session.stage import Stage
from tracker import Sample
from tracker.validation import middle, positions

_SHORTEST_S = 0.7
_LONGEST_S = 2.5
_WINDOW_S = 0.25


class Drift(NamedTuple):
    error_deg: float | None
    """None if the eyes were not found."""
    passed: bool


def check_drift(
    stage: Stage, cross: View, limit_deg: float, *, patient: bool, needs_eyes: bool
) -> Drift:
    """The cross stays until gaze rests on it, and never for long. Gaze is not corrected.

    With `needs_eyes`, it also outlasts a glance away.
    """
    assert isinstance(cross.cue, Fixate)
    onset_s = stage.show(cross)
    recent: deque[Sample] = deque()
    best: float | None = None
    for frame in stage.frames():
        recent += frame.samples
        while recent and recent[0].t_s < frame.t_s - _WINDOW_S:
            recent.popleft()
        if frame.t_s - onset_s < _SHORTEST_S:
            continue
        if centre := middle(positions(recent)):
            error = round(stage.gaze.screen.angle_deg(centre, cross.cue.point), 3)
            best = error if best is None else min(best, error)
        passed = best is not None and best <= limit_deg
        if stage.gaze_watch.silent:
            break
        if needs_eyes and (best is None or stage.gaze_watch.stopped):
            if frame.t_s - onset_s > GLANCE_S:
                return Drift(None, False)
        elif passed or not patient or frame.t_s - onset_s > _LONGEST_S:
            break
    return Drift(best, passed)
