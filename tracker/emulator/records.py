"""The emulator's messages, and the fields of its records in the order that a GP3 sends them."""

from collections import deque
from collections.abc import Mapping
from math import isnan, nan, sin
from xml.sax.saxutils import escape

from tracker.samples import Reading

Fields = dict[str, float | str]

GROUPS_OF_2017 = (
    *("DATA", "COUNTER", "TIME", "TIME_TICK", "POG_FIX", "POG_LEFT", "POG_RIGHT", "POG_BEST"),
    *("PUPIL_LEFT", "PUPIL_RIGHT", "EYE_LEFT", "EYE_RIGHT", "CURSOR", "USER_DATA"),
)
_UNPLUGGED: dict[str, Fields] = {
    "KB": {"KB": " ", "KBS": 0},
    "DIAL": {"DIAL": 0.0, "DIALV": 0},
    "GSR": {"GSR": 0, "GSRV": 0},
    "HR": {"HR": 0, "HRV": 0},
    "HR_PULSE": {"HRP": 0},
    "HR_IBI": {"HRIBI": 0.0},
    "TTL": {"TTL0": 0, "TTL1": "000000", "TTLV": 0},
    "PIX": {"PIXX": 0.0, "PIXY": 0.0, "PIXS": 0.0, "PIXV": 0},
}
GROUPS = (*GROUPS_OF_2017, "POG_AAC", "BLINK", "PUPILMM", *_UNPLUGGED)
_CAMERA_PX_PER_MM = 3.9


def write(tag: str, fields: Mapping[str, float | str], raw: bool = False, gap: str = " ") -> bytes:
    def text(value: float | str) -> str:
        if isinstance(value, str):
            return value if raw else escape(value, {'"': "&quot;"})
        return f"{value:.5f}" if isinstance(value, float) else str(value)

    attributes = gap.join(f'{name}="{text(value)}"' for name, value in fields.items())
    return f"<{tag} {attributes} />\r\n".encode()


class Records:
    """Remembers what a record needs of the ones before it."""

    def __init__(self) -> None:
        self._last: Fields = {}
        self._fixation, self._fixation_s = 0, 0.0
        self._blinks_s: deque[float] = deque()
        self._blink, self._blink_lasted_s, self._blinking = 0, 0.0, False

    def groups(
        self, reading: Reading, time_s: float, tick: int, marker: str, repeat: bool
    ) -> dict[str, Fields]:
        """With `repeat`, an invalid measurement keeps its last value. Only its flag tells."""

        def flagged(flag: str, **values: float) -> Fields:
            valid = not any(map(isnan, values.values()))
            if valid:
                self._last |= {name: float(value) for name, value in values.items()}
            stale = self._last if valid or repeat else {}
            return {name: stale.get(name, 0.0) for name in values} | {flag: int(valid)}

        def named(prefix: str, **values: float) -> dict[str, float]:
            return {prefix + name: value for name, value in values.items()}

        def gaze(eye: str, x: float, y: float) -> Fields:
            return flagged(f"{eye}POGV", **named(eye, POGX=x, POGY=y))

        fixating = not isnan(reading.device_fixation + reading.x)
        if fixating and reading.device_fixation != self._fixation:
            self._fixation, self._fixation_s = int(reading.device_fixation), time_s
        fixation = flagged(
            "FPOGV",
            **named("FPOG", X=reading.x, Y=reading.y, S=self._fixation_s if fixating else nan),
            FPOGD=max(time_s - self._fixation_s, 0),
        )
        fixation |= {"FPOGID": self._fixation}
        fixation["FPOGV"] = fixation.pop("FPOGV")

        sway = 0.01 * sin(reading.device_s / 3)
        pupils, eyes = {}, {}
        millimetres: Fields = {}
        for side, sign, mm in (
            ("LEFT", -1, reading.left_pupil_mm),
            ("RIGHT", 1, reading.right_pupil_mm),
        ):
            eye = side[0]
            given = reading.left_place_x, reading.left_place_y
            if eye == "R":
                given = reading.right_place_x, reading.right_place_y
            x, y = (0.5 + 0.2 * sign + sway, 0.48) if isnan(given[0]) else given
            image = named(eye, PCX=x, PCY=y, PD=mm * _CAMERA_PX_PER_MM, PS=1)
            pupils[f"PUPIL_{side}"] = flagged(f"{eye}PV", **image)
            space = named(eye + "EYE", X=(x - 0.5) / 6, Y=0.005, Z=reading.eye_distance_mm / 1000)
            eyes[f"EYE_{side}"] = flagged(f"{eye}PUPILV", **space, **named(eye, PUPILD=mm / 1000))
            millimetres |= flagged(f"{eye}PMMV", **named(eye, PMM=mm))
        return {
            "COUNTER": {"CNT": reading.counter},
            "TIME": {"TIME": time_s},
            "TIME_TICK": {"TIME_TICK": tick},
            "POG_FIX": fixation,
            "POG_LEFT": gaze("L", reading.left_x, reading.left_y),
            "POG_RIGHT": gaze("R", reading.right_x, reading.right_y),
            "POG_BEST": gaze("B", reading.x, reading.y),
            "POG_AAC": gaze("A", reading.x, reading.y),
            **pupils,
            **eyes,
            "CURSOR": {"CX": -0.56, "CY": 0.6, "CS": 0},
            "BLINK": self._count_blinks(isnan(reading.x), reading.device_s),
            "PUPILMM": millimetres,
            **_UNPLUGGED,
            "USER_DATA": {"USER": marker},
        }

    def _count_blinks(self, closed: bool, now_s: float) -> Fields:
        if closed and not self._blinking:
            self._blink += 1
            self._blinks_s.append(now_s)
        elif self._blinking and not closed and self._blinks_s:
            self._blink_lasted_s = now_s - self._blinks_s[-1]
        self._blinking = closed
        while self._blinks_s and self._blinks_s[0] < now_s - 60:
            self._blinks_s.popleft()
        return {
            "BKID": self._blink if closed else 0,
            "BKDUR": self._blink_lasted_s,
            "BKPMIN": len(self._blinks_s),
        }
