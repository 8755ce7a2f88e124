"""The calibration dialogue. The server draws nothing, and announces each point instead."""

from collections.abc import Mapping, Sequence

from tracker.devices.opengaze import Message, encode
from tracker.samples import Notice
from tracker.screen import Point

TIMING_S = {"CALIBRATE_DELAY": 0.7, "CALIBRATE_TIMEOUT": 1.25}
STOP = encode("SET", ID="CALIBRATE_SHOW", STATE=0), encode("SET", ID="CALIBRATE_START", STATE=0)
_ESSENTIAL = ("CALIBRATE_CLEAR", "CALIBRATE_ADDPOINT", "CALIBRATE_START")


def start(points: Sequence[Point]) -> list[bytes]:
    return [
        encode("SET", ID="CALIBRATE_CLEAR"),
        *(encode("SET", ID="CALIBRATE_ADDPOINT", X=f"{x:.4f}", Y=f"{y:.4f}") for x, y in points),
        *(encode("SET", ID=name, VALUE=seconds) for name, seconds in TIMING_S.items()),
        encode("SET", ID="CALIBRATE_START", STATE=1),
    ]


def undo(timing: Mapping[str, str]) -> list[bytes]:
    """Puts back the default points, and the timing that was found. The calibration stays."""
    timed = (encode("SET", ID=name, VALUE=value) for name, value in timing.items())
    return [*STOP, encode("SET", ID="CALIBRATE_RESET"), *timed]


class Dialogue:
    """Some versions send an empty result early on, or begin with the last point of the run before.

    So nothing counts before the first point has begun, and no result before the last one has.
    """

    def __init__(self, points: Sequence[Point]) -> None:
        self.finished = False
        """Whether the server went through with it, however well."""
        self._points = list(points)
        self._begun: set[int] = set()
        self._last_ended = False
        self._starts_answered = 0

    def hear(self, message: Message) -> Notice | None:
        tag, fields = message
        name, last = fields.get("ID", "").strip(), len(self._points)
        if name == "CALIBRATE_START":
            self._starts_answered += 1
            if self._starts_answered == 1:  # to STOP, which may be refused if nothing runs
                return None
        if tag == "NACK" and name in _ESSENTIAL:
            return _done(fields, f"Gazepoint Control refused {name}")
        if tag != "CAL":
            return None
        text = fields.get("PT", "").strip()
        number = int(text) if text.isdecimal() and len(text) < 9 else 0
        if name == "CALIB_START_PT" and number == 1:
            self._begun, self._last_ended = set(), False
        elif not self._begun:
            return None
        if name == "CALIB_START_PT" and number:
            if number > last:
                return _done(fields, "Gazepoint Control used other points than it was given")
            self._begun.add(number)
            x, y = self._points[number - 1]
            return Notice("calibration_point", {"x": x, "y": y})
        self._last_ended |= name == "CALIB_RESULT_PT" and number == last
        if name == "CALIB_RESULT" and last in self._begun and (self._last_ended or len(fields) > 1):
            self.finished = True
            return _done(fields, self._fault(fields))
        return None

    def _fault(self, result: Mapping[str, str]) -> str | None:
        numbers = range(1, len(self._points) + 1)

        def missed(eye: str) -> list[int]:
            # The manual's own example leaves a quotation mark out, which hides the flag.
            flags = {n: result.get(f"{eye}V{n}", str(int(f"{eye}X{n}" in result))) for n in numbers}
            return [n for n in numbers if flags[n].strip() != "1" or n not in self._begun]

        def where(points: list[int]) -> str:
            if len(points) == len(numbers):
                return "any point"
            return f"{len(points)} of {len(numbers)} points ({', '.join(map(str, points))})"

        left, right = missed("L"), missed("R")
        if left == right:
            return f"neither eye was measured at {where(left)}" if left else None
        eyes = (("left", left), ("right", right))
        return ", and ".join(
            f"the {eye} eye was not measured at {where(n)}" for eye, n in eyes if n
        )


def _done(result: Mapping[str, str], failed: str | None) -> Notice:
    return Notice("calibration_done", {"result": result} | ({"failed": failed} if failed else {}))
