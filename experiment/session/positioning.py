"""Helps the participant to sit where the tracker sees their eyes."""

from collections.abc import Iterable, Sequence
from math import inf, isnan
from statistics import fmean, median

from experiment.screens.position import LEEWAY, WELL_PLACED, Mirror, Pose
from experiment.screens.view import SKIP_PAGE
from experiment.session.stage import Stage
from tracker import GazelabError, Sample
from tracker.screen import ASSUMED_DISTANCE_MM
from tracker.validation import middle

_NEAREST_MM, _FARTHEST_MM = 520, 750  # where remote trackers usually work
_RIG_TOLERANCE = 0.15
_SMOOTH_S = 0.2
_STEADY_S = 1.0
_REDRAW_S = 1 / 15
_ANNOUNCE_S = 0.5
_UNATTENDED_WAIT_S = 60.0
_NOT_FOUND = "position_no_eyes"
_EYES_IN_THE_MIDDLE = (0.42, 0.5), (0.58, 0.5)


def find_pose(samples: Sequence[Sample], distance_mm: float | None) -> Pose:
    """`distance_mm` is the rig's, at which a participant is never told to move."""
    left = middle([(sample.left_place_x, sample.left_place_y) for sample in samples])
    right = middle([(sample.right_place_x, sample.right_place_y) for sample in samples])
    eyes = [eye for eye in (left, right) if eye]
    if not (eyes or any(sample.valid for sample in samples)):
        return Pose((), 1, _NOT_FOUND)
    eyes = eyes or list(_EYES_IN_THE_MIDDLE)
    across, down = (fmean(values) - 0.5 for values in zip(*eyes, strict=True))
    usual_mm = distance_mm or ASSUMED_DISTANCE_MM
    away_mm = median(_distances_mm(samples) or [usual_mm])
    as_measured = abs(away_mm / usual_mm - 1) < _RIG_TOLERANCE
    advice = {
        "position_back": away_mm < _NEAREST_MM and not as_measured,
        "position_closer": away_mm > _FARTHEST_MM and not as_measured,
        "position_right": across < -LEEWAY[0],
        "position_left": across > LEEWAY[0],
        "position_lower": down < -LEEWAY[1],
        "position_higher": down > LEEWAY[1],
    }
    return Pose(
        tuple((round(x, 2), round(y, 2)) for x, y in eyes),
        round(min(max(usual_mm / away_mm, 0.5), 2), 1),
        next((name for name, applies in advice.items() if applies), WELL_PLACED),
    )


def reports_place(samples: Sequence[Sample]) -> bool:
    places = (x for sample in samples for x in (sample.left_place_x, sample.right_place_x))
    return not all(map(isnan, places)) or bool(_distances_mm(samples))


def _distances_mm(samples: Iterable[Sample]) -> list[float]:
    return [sample.eye_distance_mm for sample in samples if sample.eye_distance_mm > 0]


def present_pose(stage: Stage) -> Pose:
    recent = stage.gaze_watch.recent
    newest = [sample for sample in recent if sample.t_s > recent[-1].t_s - _SMOOTH_S]
    pose = find_pose(newest, stage.gaze.screen.distance_mm)
    if pose.advice == _NOT_FOUND and stage.gaze_watch.sees_eyes:  # a blink
        return find_pose(recent, stage.gaze.screen.distance_mm)
    return pose


def help_into_position(stage: Stage, needs_eyes: bool = False) -> bool:
    """Until the participant has sat well for a moment, or somebody goes on.

    With `needs_eyes`, only F2 goes on while there is no gaze, and the result is then False.
    """
    watch, shown = stage.gaze_watch, present_pose(stage)
    mirror = Mirror(stage.style, shown)
    view, announced = mirror.first, shown
    onset_s = drawn_s = announced_s = stage.show(view)
    ready_since_s = inf
    for frame in stage.frames():
        allowed = watch.sees_eyes or not needs_eyes
        pressed = frame.t_s - onset_s > _SMOOTH_S and any(map(view.pressed, frame.inputs))
        if SKIP_PAGE in frame.inputs or (pressed and allowed):
            return allowed
        if needs_eyes and stage.recalibration_wanted:
            return True
        if frame.t_s - drawn_s < _REDRAW_S:
            continue
        drawn_s, pose = frame.t_s, present_pose(stage)
        # The autopilot cannot move a head.
        ready = allowed and (pose.advice == WELL_PLACED or stage.unattended)
        ready_since_s = min(ready_since_s, frame.t_s) if ready else inf
        if frame.t_s - ready_since_s >= _STEADY_S:
            return True
        if stage.unattended and frame.t_s - onset_s > _UNATTENDED_WAIT_S:
            raise GazelabError(f"The tracker has found no eyes for {_UNATTENDED_WAIT_S:g} s")
        if not stage.display.visible:
            continue
        if pose != announced and frame.t_s - announced_s > _ANNOUNCE_S:
            # The log and the console get a few of the pictures only.
            announced_s, announced = stage.show(mirror.amend(pose), keep_presses=True), pose
        elif pose != shown:
            stage.display.show(mirror.amend(pose))
        shown = pose
    raise AssertionError("frames never end")
