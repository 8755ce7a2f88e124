"""An Open Gaze server on loopback, for trying the Gazepoint path without a Gazepoint.

Its replies, records and calibration dialogue follow a GP3's real traffic, as captured by
Edwin Dalmaijer for PyOpenGaze in 2017. Its gaze is simulated.
"""

import contextlib
import select
import socket
import threading
from collections import deque
from collections.abc import Callable
from math import isnan
from time import perf_counter
from typing import Self

from tracker.devices.opengaze import Decoder, Message, encode
from tracker.devices.sim import Simulator
from tracker.samples import Reading
from tracker.screen import Point, Screen
from tracker.validation import CALIBRATION_POINTS

_UPTIME_S = 712.0  # a server's clock does not start with the connection
_TICKS_PER_S = 10_000_000


class Emulator:
    """Serves one client at a time. The counter and clock run on between connections."""

    def __init__(
        self, port: int = 0, rate_hz: float = 60, screen: Screen | None = None, seed: int = 0
    ) -> None:
        self.gaze: Callable[[Reading], Reading] = lambda reading: reading
        """Replace this to change what is sent."""
        self.silent = False
        self.point_s: float | None = None
        """Seconds per calibration point, instead of what the client asks for."""
        self.received: deque[Message] = deque(maxlen=10_000)
        self.port = port
        self._screen = screen or Screen(1920, 1080)
        self._rate_hz = rate_hz
        self._eyes = Simulator(f"seed={seed}&rate_hz={rate_hz}", self._screen)
        self._eyes.open()
        self._values = {"USER_DATA": "0", "CALIBRATE_DELAY": "0.5", "CALIBRATE_TIMEOUT": "1.5"}
        self._points: list[Point] = list(CALIBRATION_POINTS[5])
        self._groups: set[str] = set()
        self._calibration: deque[tuple[float, bytes]] = deque()
        self.start()

    @property
    def address(self) -> str:
        return f"gazepoint://127.0.0.1:{self.port}"

    def start(self) -> None:
        server = socket.create_server(("127.0.0.1", self.port))
        self.port = server.getsockname()[1]
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, args=(server,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Drop the client and stop listening, until the next `start`."""
        self._stopping.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _serve(self, server: socket.socket) -> None:
        with server:
            while not self._stopping.is_set():
                self._eyes.read(0)
                if select.select([server], [], [], 0.01)[0]:
                    with server.accept()[0] as client, contextlib.suppress(OSError):
                        self._talk(client)

    def _talk(self, client: socket.socket) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.settimeout(5)
        decoder = Decoder()
        self._groups.clear()
        self._calibration.clear()
        while not self._stopping.is_set():
            for item in self._eyes.read(0.01):
                if isinstance(item, Reading) and "DATA" in self._groups and not self.silent:
                    client.sendall(self._record(self.gaze(item)))
            while self._calibration and self._calibration[0][0] <= perf_counter():
                client.sendall(self._calibration.popleft()[1])
            if select.select([client], [], [], 0)[0]:
                if not (data := client.recv(1 << 16)):
                    return
                for message in decoder.feed(data):
                    self.received.append(message)
                    client.sendall(self._answer(message))

    def _answer(self, message: Message) -> bytes:
        fields = dict(message.fields)
        name = fields.pop("ID", "")
        identity: dict[str, dict[str, object]] = {
            "PRODUCT_ID": {"VALUE": "EMULATOR", "BUS": "NONE", "RATE": f"{self._rate_hz:g}"},
            "SERIAL_ID": {"VALUE": 0},
            "API_ID": {"VALUE": "2.0"},
            "TIME_TICK_FREQUENCY": {"FREQ": _TICKS_PER_S},
            "SCREEN_SIZE": {
                **{"X": 0, "Y": 0},
                **{"WIDTH": self._screen.width_px, "HEIGHT": self._screen.height_px},
            },
        }
        if name in identity:
            return encode("ACK", ID=name, **identity[name])
        if name in self._values:
            self._values[name] = fields.get("VALUE", self._values[name])
            return encode("ACK", ID=name, VALUE=self._values[name])
        if name.startswith("ENABLE_SEND_"):
            group = name.removeprefix("ENABLE_SEND_")
            if message.tag == "SET":
                (self._groups.add if fields.get("STATE") == "1" else self._groups.discard)(group)
            return encode("ACK", ID=name, STATE=int(group in self._groups))
        if name in ("CALIBRATE_SHOW", "CALIBRATE_START"):
            if name == "CALIBRATE_START":
                self._calibrate(fields.get("STATE") == "1")
            return encode("ACK", ID=name, STATE=fields.get("STATE", 0))
        if name == "CALIBRATE_ADDPOINT":
            self._points.append((float(fields["X"]), float(fields["Y"])))
        elif name in ("CALIBRATE_CLEAR", "CALIBRATE_RESET"):
            self._points = list(CALIBRATION_POINTS[5]) if name == "CALIBRATE_RESET" else []
        else:
            return encode("NACK", ID=name)
        return encode("ACK", ID=name, PTS=len(self._points))

    def _calibrate(self, start: bool) -> None:
        self._calibration.clear()
        if not start:
            return
        asked_s = float(self._values["CALIBRATE_DELAY"]) + float(self._values["CALIBRATE_TIMEOUT"])
        due_s = perf_counter()
        result: dict[str, object] = {}
        for number, (x, y) in enumerate(self._points, 1):
            point = {"PT": number, "CALX": f"{x:.4f}", "CALY": f"{y:.4f}"}
            self._calibration.append((due_s, encode("CAL", ID="CALIB_START_PT", **point)))
            due_s += self.point_s or asked_s
            self._calibration.append((due_s, encode("CAL", ID="CALIB_RESULT_PT", **point)))
            for prefix in ("CAL", "L", "R"):
                result |= {f"{prefix}X{number}": f"{x:.5f}", f"{prefix}Y{number}": f"{y:.5f}"}
                if prefix != "CAL":
                    result[f"{prefix}V{number}"] = 1
        self._calibration.append((due_s, encode("CAL", ID="CALIB_RESULT", **result)))

    def _record(self, reading: Reading) -> bytes:
        time_s = _UPTIME_S + reading.device_s
        fixating = not isnan(reading.device_fixation)
        groups: dict[str, dict[str, float | str]] = {
            "COUNTER": {"CNT": reading.counter},
            "TIME": {"TIME": time_s},
            "TIME_TICK": {"TIME_TICK": round(time_s * _TICKS_PER_S)},
            "POG_FIX": {
                **{"FPOGX": reading.x, "FPOGY": reading.y, "FPOGS": time_s, "FPOGD": 0.0},
                "FPOGID": int(reading.device_fixation) if fixating else 0,
                "FPOGV": int(fixating),
            },
            "POG_LEFT": _point_fields("L", reading.left_x, reading.left_y),
            "POG_RIGHT": _point_fields("R", reading.right_x, reading.right_y),
            "POG_BEST": _point_fields("B", reading.x, reading.y),
            "PUPIL_LEFT": _pupil_fields("L", reading.left_pupil_mm),
            "PUPIL_RIGHT": _pupil_fields("R", reading.right_pupil_mm),
            "EYE_LEFT": _eye_fields("L", reading.left_pupil_mm, reading.eye_distance_mm),
            "EYE_RIGHT": _eye_fields("R", reading.right_pupil_mm, reading.eye_distance_mm),
            "CURSOR": {"CX": 0.0, "CY": 0.0, "CS": 0},
            "USER_DATA": {"USER": self._values["USER_DATA"]},
        }
        fields = {
            # As on the real device, a lost eye reads zero and only its flag tells.
            name: f"{0 if isnan(value) else value:.5f}" if isinstance(value, float) else value
            for group, values in groups.items()
            if group in self._groups
            for name, value in values.items()
        }
        return encode("REC", **fields)


def _point_fields(eye: str, x: float, y: float) -> dict[str, float | str]:
    return {f"{eye}POGX": x, f"{eye}POGY": y, f"{eye}POGV": int(not isnan(x))}


def _pupil_fields(eye: str, pupil_mm: float) -> dict[str, float | str]:
    return {
        **{f"{eye}PCX": 0.3 if eye == "L" else 0.7, f"{eye}PCY": 0.45},
        **{f"{eye}PD": pupil_mm * 3.9, f"{eye}PS": 1.0, f"{eye}PV": int(not isnan(pupil_mm))},
    }


def _eye_fields(eye: str, pupil_mm: float, distance_mm: float) -> dict[str, float | str]:
    return {
        **{f"{eye}EYEX": -0.03 if eye == "L" else 0.03, f"{eye}EYEY": 0.0},
        **{f"{eye}EYEZ": distance_mm / 1000, f"{eye}PUPILD": pupil_mm / 1000},
        f"{eye}PUPILV": int(not isnan(pupil_mm)),
    }
