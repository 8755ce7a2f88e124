"""What Gazepoint Control does, apart from the network: its settings, replies and records."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from math import dist, inf, isnan, nan
from random import Random
from statistics import fmean
from time import perf_counter
from typing import NamedTuple
from xml.etree import ElementTree

from tracker.acquisition.commands import Look
from tracker.emulator.calibration import Fit, Fits, Run, eye_points, point_message
from tracker.emulator.quirks import QUIRKS
from tracker.emulator.records import GROUPS, GROUPS_OF_2017, Fields, Records, write
from tracker.errors import GazelabError, suggest
from tracker.eye import Eye, Traits
from tracker.samples import Reading
from tracker.screen import Point, Screen

_UPTIME_S = 712.0  # a server's clock does not start with the connection
_TICKS_PER_S = 10_000_000
_MANUALS_FREQUENCY = 4704405731611246592
_DEFAULT_POINTS = ((0.5, 0.5), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85), (0.15, 0.15))
_SCREEN_FIELDS = ("X", "Y", "WIDTH", "HEIGHT")

Outgoing = Callable[[set[str]], bytes]
"""A message's bytes, for a client that has enabled these groups."""


class Request(NamedTuple):
    tag: str
    fields: dict[str, str]


class Control:
    """Its public attributes can be changed while it runs, to rehearse faults."""

    def __init__(
        self, rate_hz: float, screen: Screen, seed: int, product: str, quirks: Iterable[str]
    ) -> None:
        self.quirks = set(quirks)
        for name in self.quirks - QUIRKS.keys():
            raise GazelabError(f"The emulator has no quirk '{name}'; {suggest(name, QUIRKS)}")
        self.gaze: Callable[[Reading], Reading] = lambda reading: reading
        """Replace this to change what is sent."""
        self.silent = False
        """No records are sent."""
        self.deaf = False
        """No command is obeyed or answered."""
        self.clock_stopped = False
        """TIME and TIME_TICK stand still, while records flow."""
        self.latency_s = 0.0
        """How long after its image a record is sent."""
        self.refused: set[str] = set()
        """The commands that get a NACK."""
        self.unseen: dict[int, str] = {}
        """The eyes that are not found at a calibration point, as in `{3: "L", 4: "LR"}`."""
        self.point_s: float | None = None
        """Seconds per calibration point, instead of what the client asks for. Nobody could follow
        at any pace, so the eyes are then taken to be on each point."""
        self.tracked = 0, 0, screen.width_px, screen.height_px
        """SCREEN_SIZE: left, top, width and height on the desktop."""
        self.points: list[Point] = list(_DEFAULT_POINTS)
        self.timing_s = {"CALIBRATE_DELAY": 0.5, "CALIBRATE_TIMEOUT": 1.5}
        self.marker = "STOP=1700000000000" if "stale_marker" in self.quirks else "0"
        self.shown = self.started = False
        self.received: deque[Request] = deque(maxlen=10_000)

        self._screen, self._rate_hz, self._product = screen, rate_hz, product
        random = Random(seed)
        traits = replace(Traits.draw(random), rate_hz=rate_hz, offset_deg=0.3, noise_deg=0.1)
        self._start_s = self._stamp_s = perf_counter()
        self._time_zero_s = self._start_s - _UPTIME_S
        self._eye = Eye(screen, traits, random, self._start_s)
        self._steered = self._marker_once = False
        self._records = Records()
        self._fits: Fits = dict.fromkeys("LR", Fit())
        self._run: Run | None = None
        self._last_point: tuple[int, Point] | None = None
        self._announcements: deque[Fields] = deque()
        self._summary: Fields = {"AVE_ERROR": "0.00", "VALID_POINTS": 0}

    @property
    def next_s(self) -> float:
        """When the next record is due."""
        return self._eye.next_s + self.latency_s

    def messages_until(self, now_s: float) -> Iterator[Outgoing]:
        while self.next_s <= now_s:
            taken_s, reading = self._eye.next_s, self._eye.step()
            if self._run:
                self._calibrate(self._run, reading, taken_s)
            while self._announcements:
                yield partial(_announce, self._announcements.popleft())
            groups = self._record(self.gaze(self._calibrated(reading)))
            if not self.silent:
                yield partial(self._write_record, groups)

    def answer(self, line: bytes, enabled: set[str]) -> bytes:
        """Only well-formed XML with a known ID and values in range gets an ACK."""
        name = ""
        try:
            element = ElementTree.fromstring(line)
            self.received.append(Request(element.tag, dict(element.attrib)))
            if self.deaf:
                return b""
            name = element.attrib.pop("ID")
            if element.tag not in ("GET", "SET") or name in self.refused:
                raise ValueError
            reply = self._obey(name, element.attrib if element.tag == "SET" else None, enabled)
        except (ElementTree.ParseError, KeyError, ValueError):
            return write("NACK", {"ID": name})
        gap = "" if "missing_spaces" in self.quirks else " "
        return write("ACK", {"ID": name} | reply, "unescaped_markers" in self.quirks, gap)

    def _obey(self, name: str, given: dict[str, str] | None, enabled: set[str]) -> Fields:
        """`given` is None for a GET."""
        old = "old_api" in self.quirks
        group = name.removeprefix("ENABLE_SEND_")
        if group != name and group in (GROUPS_OF_2017 if old else GROUPS):
            if given is not None:
                (enabled.add if _state(given) else enabled.discard)(group)
            return {"STATE": int(group in enabled)}
        if name.startswith("CALIBRATE_"):
            return self._obey_calibration(name, given)
        if name == "USER_DATA":
            if given is not None:
                self.marker, self._marker_once = given["VALUE"], given.get("DUR") == "1" and not old
            duration: Fields = {"DUR": int(self._marker_once)}
            return {"VALUE": self.marker} | (duration if "missing_spaces" in self.quirks else {})
        if name == "SCREEN_SIZE":
            if given is not None:
                self._choose_screen(*(int(given[field]) for field in _SCREEN_FIELDS))
            return dict(zip(_SCREEN_FIELDS, self.tracked, strict=True))
        if given is None:
            return self._identity(old)[name]
        if name == "EMULATOR_LOOKS" and self._product == "EMULATOR":
            return self._follow(float(given["AFTER"]), given["LOOKS"])
        raise KeyError(name)

    def _identity(self, old: bool) -> dict[str, Fields]:
        implausible = "implausible_frequency" in self.quirks
        return {
            "PRODUCT_ID": {"VALUE": self._product, "BUS": "USB3", "RATE": f"{self._rate_hz:g}"},
            "SERIAL_ID": {"VALUE": 902114677},
            "COMPANY_ID": {"VALUE": "GAZEPOINT"},
            "API_ID": {"VALUE": "2.0" if old else "2.8"},
            "CAMERA_SIZE": {"WIDTH": 752, "HEIGHT": 480},
            "TRACKER_ID": {"ACTIVE_ID": 1, "MAX_ID": 1, "SEARCH": "NONE"},
            "TIME_TICK_FREQUENCY": {"FREQ": _MANUALS_FREQUENCY if implausible else _TICKS_PER_S},
        }

    def _obey_calibration(self, name: str, given: dict[str, str] | None) -> Fields:
        if name in self.timing_s:
            if given is not None:
                value = float(given["VALUE"])
                if not 0 <= value < inf or (name == "CALIBRATE_TIMEOUT" and not value):
                    raise ValueError
                self.timing_s[name] = value
            return {"VALUE": f"{self.timing_s[name]:g}"}
        if name == "CALIBRATE_SHOW":
            self.shown = self.shown if given is None else _state(given)
            return {"STATE": int(self.shown)}
        if name == "CALIBRATE_START":
            if given is not None:
                self._start_calibrating(_state(given))
            return {"STATE": int(self.started)}
        if name in ("CALIBRATE_CLEAR", "CALIBRATE_RESET"):
            if given is not None:
                self.points = list(_DEFAULT_POINTS) if name == "CALIBRATE_RESET" else []
            return {"PTS": len(self.points)}
        if name == "CALIBRATE_ADDPOINT":
            if given is not None:
                x, y = float(given["X"]), float(given["Y"])
                if not (0 <= x <= 1 and 0 <= y <= 1):
                    raise ValueError
                self.points.append((x, y))
            listed: Fields = {"PTS": len(self.points)}
            for number, (x, y) in enumerate(self.points, 1):
                listed |= {f"X{number}": x, f"Y{number}": y}
            return listed
        if name == "CALIBRATE_RESULT_SUMMARY" and given is None:
            return self._summary
        raise KeyError(name)

    def _start_calibrating(self, start: bool) -> None:
        """A second start begins again at the first point, as in the capture."""
        if start and not self.points:
            raise ValueError
        self.started, self._run = start, None
        if not start:
            return
        now_s = perf_counter()
        if "time_restarts" in self.quirks:
            self._time_zero_s = self._stamp_s
        if "replays_last_point" in self.quirks and self._last_point:
            for name in ("CALIB_START_PT", "CALIB_RESULT_PT"):
                self._announcements.append(point_message(name, *self._last_point))
        point_s = self.point_s or sum(self.timing_s.values())
        self._run = Run(self.points, now_s, self.timing_s["CALIBRATE_DELAY"], point_s)
        self._early_result_s = now_s + point_s / 2 if "early_result" in self.quirks else inf

    def _calibrate(self, run: Run, reading: Reading, now_s: float) -> None:
        if now_s >= self._early_result_s:
            self._early_result_s = inf
            self._announcements.append({"ID": "CALIB_RESULT"})
        self._announcements += run.advance(now_s)
        if not run.over:
            run.measure(reading, now_s)
            return
        self._run, self._last_point = None, (len(run.points), run.points[-1])
        if "extra_point" in self.quirks:
            self._announcements.append(point_message("CALIB_RESULT_PT", run.number, run.points[-1]))
        on_target = self.shown or not self._steered or self.point_s is not None
        self._fits, result = run.result(on_target, self.unseen)
        self._announcements.append(result)
        width, height = self.tracked[2:]
        errors_px = {
            number: dist(
                (
                    float(result[f"{eye}X{number}"]) * width,
                    float(result[f"{eye}Y{number}"]) * height,
                ),
                (x * width, y * height),
            )
            for number, (x, y) in enumerate(run.points, 1)
            for eye in "LR"
            if result[f"{eye}V{number}"]
        }
        error_px = fmean(errors_px.values()) if errors_px else width
        self._summary = {"AVE_ERROR": f"{error_px:.2f}", "VALID_POINTS": len(errors_px)}

    def _choose_screen(self, left: int, top: int, width: int, height: int) -> None:
        """A calibration holds at another resolution, but not for another monitor."""
        if "fixed_screen" in self.quirks or min(width, height) <= 0:
            raise ValueError
        old_left, old_top, old_width, old_height = self.tracked
        if (left, top) != (old_left, old_top):
            for eye, fit in self._fits.items():
                x, y = fit.apply((left - old_left) / old_width, (top - old_top) / old_height)
                x_scale, y_scale = (
                    fit.x_scale * width / old_width,
                    fit.y_scale * height / old_height,
                )
                self._fits = self._fits | {eye: Fit(x_scale, x, y_scale, y)}
        self.tracked = left, top, width, height

    def _follow(self, after_s: float, text: str) -> Fields:
        """Each look is `x,y,seconds,dilation`, in pixels of the desktop."""
        left, top, width, height = self.tracked
        looks = []
        for look in text.split():
            x, y, seconds, dilation_mm = map(float, look.split(","))
            if not (abs(x + y + dilation_mm + after_s) < 1e9 and 0 <= seconds < inf):
                raise ValueError
            at = self._screen.to_px(((x - left) / width, (y - top) / height))
            looks.append(Look(*at, seconds, dilation_mm))
        if not self.shown:  # the server's own calibration window hides the experiment's
            self._eye.follow(looks, perf_counter() + after_s)
            self._steered = True
        return {"COUNT": len(looks)}

    def _calibrated(self, reading: Reading) -> Reading:
        left, right = (
            self._fits[eye].apply(*point) if eye in self._fits else (nan, nan)
            for eye, point in eye_points(reading).items()
        )
        seen = [point for point in (left, right) if not isnan(point[0])] or [left]
        x, y = map(fmean, zip(*seen, strict=True))
        return reading._replace(
            x=x, y=y, left_x=left[0], left_y=left[1], right_x=right[0], right_y=right[1]
        )

    def _record(self, reading: Reading) -> dict[str, Fields]:
        if not self.clock_stopped and not isnan(reading.device_s):
            self._stamp_s = self._start_s + reading.device_s
        time_s, tick = self._stamp_s - self._time_zero_s, round(self._stamp_s * _TICKS_PER_S)
        marker = self.marker
        if self._marker_once:
            self.marker, self._marker_once = "0", False
        return self._records.groups(reading, time_s, tick, marker, "repeats_invalid" in self.quirks)

    def _write_record(self, groups: dict[str, Fields], enabled: set[str]) -> bytes:
        if "DATA" not in enabled:
            return b""
        fields = {k: v for group in groups if group in enabled for k, v in groups[group].items()}
        return write("REC", fields, "unescaped_markers" in self.quirks)


def _announce(fields: Fields, _: set[str]) -> bytes:
    return write("CAL", fields)


def _state(given: dict[str, str]) -> bool:
    return {"0": False, "1": True}[given["STATE"]]
