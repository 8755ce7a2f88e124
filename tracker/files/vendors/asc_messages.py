"""What Data Viewer's messages say: the screen, trials, their variables and interest areas."""

import re
from bisect import bisect_right
from math import inf
from typing import NamedTuple

from tracker.files.vendors.contents import Trial

Message = tuple[float, str]
Span = tuple[float, float]

_CORNERS = r"[\s,]+".join([r"(-?\d{1,6}(?:\.\d*)?)"] * 4)
_RECTANGLE = re.compile(rf"!V\s+IAREA\s+RECTANGLE\s+(\S+)\s+{_CORNERS}(?:\s+(.*))?")
_VARIABLE = re.compile(r"!V\s+TRIAL_VAR\s+(\S+)\s*(.*)")
_INSTANT_MS = 0.75


class Box(NamedTuple):
    left_px: float
    top_px: float
    width_px: int
    height_px: int


def boxes(messages: list[Message], keyword: str) -> list[Box]:
    """The different areas that DISPLAY_COORDS or GAZE_COORDS messages give."""
    pattern = re.compile(rf"{keyword}[\s=]+{_CORNERS}")
    found = []
    for text in dict.fromkeys(text for _, text in messages if text.startswith(keyword)):
        if corners := pattern.match(text):
            left, top, right, bottom = map(float, corners.groups())
            # Scripts give either the last pixel or the size, and screens' sizes are even.
            width, height = (n + n % 2 for n in (round(right - left), round(bottom - top)))
            if width > 0 and height > 0:
                found.append(Box(left, top, width, height))
    return list(dict.fromkeys(found))


def find_trials(messages: list[Message], blocks: list[Span]) -> list[Trial]:
    """From TRIALID to TRIAL_RESULT or the next TRIALID. With no TRIALID, the blocks."""
    trials: list[Trial] = []
    for time_ms, text in messages:
        running = bool(trials) and trials[-1].end_ms == inf
        if text.startswith("TRIALID"):
            if trials:
                time_ms = max(time_ms, trials[-1].start_ms)
                trials[-1].end_ms = min(trials[-1].end_ms, time_ms)
            trials.append(Trial(text.removeprefix("TRIALID").strip(), time_ms, inf))
        elif running and text.startswith("TRIAL_RESULT"):
            trials[-1].end_ms = max(time_ms + _INSTANT_MS, trials[-1].start_ms)
            trials[-1].variables["trial_result"] = text.removeprefix("TRIAL_RESULT").strip()
    unended = len(trials) == len(blocks) and not any(trial.variables for trial in trials)
    if not trials or (
        unended and all(a <= t.start_ms < b for t, (a, b) in zip(trials, blocks, strict=True))
    ):
        # One TRIALID inside each block, with no TRIAL_RESULT, only names the block.
        names = [trial.name for trial in trials] or [""] * len(blocks)
        return [Trial(name, *span) for name, span in zip(names, blocks, strict=True)]
    if blocks and trials[-1].end_ms == inf:
        trials[-1].end_ms = max(blocks[-1][1], trials[-1].start_ms)
    return trials


def describe_trials(trials: list[Trial], messages: list[Message], display: Box | None) -> int:
    """Adds variables and rectangles. Returns how many other interest areas there are.

    Between trials, a variable belongs to the one before, and an area to the one after.
    """
    starts_ms, ends_ms = [t.start_ms for t in trials], [t.end_ms for t in trials]
    unused = 0
    for time_ms, text in messages:
        if not (trials and text.startswith("!V")):
            continue
        if variable := _VARIABLE.fullmatch(text):
            trial = trials[max(bisect_right(starts_ms, time_ms) - 1, 0)]
            trial.variables[variable[1]] = variable[2]
        elif (area := _RECTANGLE.fullmatch(text)) and (aoi := _aoi(area, display)):
            trials[min(bisect_right(ends_ms, time_ms), len(trials) - 1)].aois.append(aoi)
        elif text.split()[1:2] == ["IAREA"]:
            unused += 1
    return unused


def _aoi(area: re.Match[str], display: Box | None) -> dict[str, str | float] | None:
    left, top, right, bottom = map(float, area.groups()[1:5])
    if left == right or top == bottom:
        return None
    return {
        "aoi": area[1],
        "x_px": min(left, right) - (display.left_px if display else 0),
        "y_px": min(top, bottom) - (display.top_px if display else 0),
        "w_px": abs(right - left),
        "h_px": abs(bottom - top),
        "label": area[6] or "",
    }
