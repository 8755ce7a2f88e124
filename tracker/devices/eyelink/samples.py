"""What the items in an EyeLink's link queue mean."""

from math import nan
from typing import Any

from tracker.devices.vendor_library import mean_of_eyes
from tracker.samples import Notice, Reading
from tracker.screen import Screen

_MAX_BATCH = 200
_LOST_DATA = "The EyeLink's link dropped some samples; its EDF file still has them."
_PUPIL_MEASURES = {1: "area", 128: "diameter", 90: "width", 180: "height"}
"""By the link's pupil prescaler."""


class LinkData:
    """Reads one stretch of recording."""

    def __init__(self, pylink: Any, link: Any, screen: Screen) -> None:
        self._pylink, self._link, self._screen = pylink, link, screen
        self.setup: dict[str, Any] = {}
        """What is being measured, which the link says with its first sample."""
        self.remote = False
        """Whether the tracker follows a sticker on a head that is free to move."""
        self._last_ms = nan
        self._fixating_eyes: set[int] = set()
        self._fixation_start_ms = nan

    def take(self) -> list[Reading | Notice]:
        """What is waiting in the queue."""
        pylink, link = self._pylink, self._link
        output: list[Reading | Notice] = []
        while len(output) < _MAX_BATCH and (kind := link.getNextData()):
            if kind == pylink.LOSTDATAEVENT:
                self._fixating_eyes.clear()
                output.append(Notice("warning", {"message": _LOST_DATA}))
            elif (item := link.getFloatData()) is None:
                continue
            elif kind == pylink.SAMPLE_TYPE:
                self.setup = self.setup or self._read_setup(item)
                output.append(self._reading(item))
            elif kind == pylink.STARTFIX:
                if not self._fixating_eyes:
                    self._fixation_start_ms = item.getTime()
                self._fixating_eyes.add(item.getEye())
            elif kind == pylink.ENDFIX:
                self._fixating_eyes.discard(item.getEye())
        return output

    def _read_setup(self, sample: Any) -> dict[str, Any]:
        info = self._link.getTrackerInfo()
        prescaler = info.getPupilPrescaler()
        left, right = sample.getLeftEye(), sample.getRightEye()
        return {
            "pupil_measure": _PUPIL_MEASURES.get(prescaler, f"unknown ({prescaler})"),
            "rate_hz": info.getSampleRate() / 10,
            "eyes": "both" if left and right else "left" if left else "right",
        }

    def _reading(self, sample: Any) -> Reading:
        stamp_ms = sample.getTime()
        # At 2000 Hz, two samples can share one whole millisecond.
        time_ms = stamp_ms + 0.5 if stamp_ms == self._last_ms else stamp_ms
        self._last_ms = stamp_ms
        fields = {
            "time": stamp_ms,
            "flags": sample.getFlags(),
            "status": sample.getStatus(),
            "input": sample.getInput(),
            "buttons": sample.getButtons(),
            "target_x": sample.getTargetX(),
            "target_y": sample.getTargetY(),
            "target_distance": sample.getTargetDistance(),
            "target_flags": sample.getTargetFlags(),
        }
        fields["ppd_x"], fields["ppd_y"] = sample.getPPD()
        left_x, left_y, left_pupil = self._eye("left", sample.getLeftEye(), fields)
        right_x, right_y, right_pupil = self._eye("right", sample.getRightEye(), fields)
        # The link has the sticker's distance, in tenths of a millimetre, but not the eyes' place.
        distance = fields["target_distance"]
        has_sticker = distance > 0 and not fields["target_flags"] & self._pylink.TFLAG_MISSING
        self.remote |= has_sticker
        return Reading(
            device_s=time_ms / 1000,
            x=mean_of_eyes(left_x, right_x),
            y=mean_of_eyes(left_y, right_y),
            left_x=left_x,
            left_y=left_y,
            right_x=right_x,
            right_y=right_y,
            left_pupil_au=left_pupil,
            right_pupil_au=right_pupil,
            eye_distance_mm=distance / 10 if has_sticker else nan,
            device_fixation=self._fixation_start_ms if self._fixating_eyes else nan,
            fields={name: str(value) for name, value in fields.items()},
        )

    def _eye(self, side: str, eye: Any, fields: dict[str, Any]) -> tuple[float, float, float]:
        """Gaze and pupil size. Adds the raw values to `fields`."""
        if eye is None:
            return nan, nan, nan
        (x_px, y_px), pupil_au = eye.getGaze(), eye.getPupilSize()
        fields |= {f"{side}_gx": x_px, f"{side}_gy": y_px, f"{side}_pa": pupil_au}
        if pupil_au <= 0:
            return nan, nan, nan
        if max(abs(x_px), abs(y_px)) >= abs(self._pylink.MISSING_DATA):
            return nan, nan, pupil_au
        return x_px / self._screen.width_px, y_px / self._screen.height_px, pupil_au
