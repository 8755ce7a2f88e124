"""Stands in for TittaPy, and for the Tobii behind it. It opens no socket.

It follows Titta's C++ source (Titta.cpp and TittaPy.cpp) and Titta's own use of it. Nothing here
was compared with hardware. A call that would freeze the real process is logged as `blocked`.

Options (`Bench.configure`) are the keys of `DEFAULTS`. Switches are `unplugged`, `silent`,
`no left eye`, `no right eye` and `stuck`. Presses are the names of notifications. A tracker that
was unplugged has lost power, and with it its calibration and its rate.
"""

import json
from collections import deque
from enum import Enum
from math import nan
from time import perf_counter

import numpy as np
from bench import Bench

GAZE = 0.25, 0.75
LATENCY_S = 0.04
BATCH = 3
SYSTEM_AHEAD_S = 5000.0
"""Tobii promises nothing about its system clock's zero."""
DEFAULTS = {
    "tittapy": "2.1.0",  # or 1.4.2; None if it is not installed, and "broken"
    "models": ["Tobii Pro Spectrum"],  # the first is the lab's own
    "rate_hz": 600,
    "display_mm": [500, 250],
    "missed_searches": 0,
    "positioning": True,
    "calibrated": True,  # if not, gaze is a tenth of the display too far right
    "left_calibrating": False,  # by a program that crashed
    "refuses_calibration": False,
    "looks_away": [],  # the collections, from 0, that fail
}
MODULES = {"2.1.0": ["TittaPy_v1", "TittaPy_v2"], "1.4.2": ["TittaPy"]}
CURRENT_MODELS = ("Tobii Pro Spectrum", "Tobii Pro Fusion", "Tobii Pro Nano", "Tobii Pro Spark")
RATES_HZ = [60.0, 120.0, 300.0, 600.0, 1200.0]
EYES = ("left", "right")

calibration_action = Enum(
    "calibration_action",
    "enter collect_data compute get_calibration_data apply_calibration_data exit",
)
calibration_status = Enum(
    "calibration_status", "failure success success_left_eye success_right_eye"
)
calibration_eye_validity = Enum("calibration_eye_validity", "invalid_and_not_used valid_and_used")
notification_type = Enum(
    "notification_type",
    "connection_lost connection_restored calibration_mode_entered calibration_mode_left "
    "calibration_changed display_area_changed gaze_output_frequency_changed device_faults "
    "stream_buffer_overflow",
)
_STATUSES = {
    0: "TOBII_RESEARCH_STATUS_OK (No error)",
    200: "TOBII_RESEARCH_STATUS_SE_CONNECTION_FAILED (Connection to the device failed)",
    210: "TOBII_RESEARCH_STATUS_SE_CALIBRATION_ALREADY_STARTED (Calibration has already started)",
    211: "TOBII_RESEARCH_STATUS_SE_CALIBRATION_NOT_STARTED (Calibration isn)",
    214: "TOBII_RESEARCH_STATUS_SE_OPERATION_FAILED (Operation failed)",
}
"""The names and explanations are Titta's; only the number 0 is known to be Tobii's."""


def gaze_row(module, t_s=0.0, error=0.0, seen=EYES):
    """An eye that is not seen keeps plausible numbers here, where a real one mostly has NaN."""
    row = {
        "device_time_stamp": np.int64(round((t_s + 9e5) * 1e6)),
        "system_time_stamp": np.int64(round((t_s + SYSTEM_AHEAD_S) * 1e6)),
    }
    for eye, side in zip(EYES, (-1, 1), strict=True):
        groups = {
            "gaze_point": {
                "on_display_area": (GAZE[0] + error + side * 0.005, GAZE[1]),
                "in_user_coordinates": (-125, 80, 30),
            },
            "pupil": {"diameter": 3.25 + side * 0.25},
            "gaze_origin": {"in_user_coordinates": (90 + side * 30, 20, 640 + side * 10)},
            "eye_openness": {"diameter": nan},
        }
        if module == "TittaPy":
            groups["gaze_origin"]["in_track_box_coordinates"] = (0.3 - side * 0.1, 0.4, 0.5)
        for group, values in groups.items():
            for name, value in values.items():
                row |= _spread(f"{eye}_{group}_{name}", value)
            available = group != "eye_openness"
            row[f"{eye}_{group}_valid"] = np.bool_(available and eye in seen)
            row[f"{eye}_{group}_available"] = np.bool_(available)
    return row


def position_row(seen=EYES):
    """The participant sits to their own right. The guide's x grows towards their left."""
    row = {}
    for eye, x in zip(EYES, (0.4, 0.2), strict=True):
        row |= _spread(f"{eye}_user_position", (x, 0.4, 0.5) if eye in seen else (nan,) * 3)
        row[f"{eye}_user_position_valid"] = np.bool_(eye in seen)
    return row


def notification_row(name="connection_lost", rate_hz=None):
    return {
        "system_time_stamp": np.int64((perf_counter() + SYSTEM_AHEAD_S) * 1e6),
        "notification_type": notification_type[name],
        "output_frequency": rate_hz if name == "gaze_output_frequency_changed" else None,
        "display_area": None,
        "errors_or_warnings": "overheated" if name == "device_faults" else None,
    }


def columns(example, rows):
    return {
        name: np.array([row[name] for row in rows], value.dtype)
        if isinstance(value, np.generic)
        else [row[name] for row in rows]
        for name, value in example.items()
    }


def _spread(name, value):
    if not isinstance(value, tuple):
        return {name: np.float32(value)}
    return {f"{name}_{axis}": np.float32(v) for axis, v in zip("xyz", value, strict=False)}


class Device:
    """The tracker itself, which outlives connections."""

    def __init__(self):
        self.bench = Bench()
        assert set(self.bench.options()) <= set(DEFAULTS)
        self.options = DEFAULTS | self.bench.options()
        self.rate_hz = float(self.options["rate_hz"])
        self.error = 0.0 if self.options["calibrated"] else 0.1
        self.calibrating = self.options["left_calibrating"]
        self.collections = self.presses = 0

    def plugged_in(self):
        if self.bench.is_on("unplugged"):
            self.rate_hz, self.calibrating = 60.0, False
            self.error = 0.0 if self.options["calibrated"] else 0.1
            return False
        return True

    def seen(self):
        return [eye for eye in EYES if not self.bench.is_on(f"no {eye} eye")]


_devices = []


class Library:
    """One of the package's modules."""

    def __init__(self, name):
        if not _devices:
            _devices.append(Device())
        self._name, self._device = name, _devices[0]
        version = self._device.options["tittapy"]
        if version == "broken":
            raise ImportError("DLL load failed")
        if name not in MODULES.get(version, []):
            raise ModuleNotFoundError(f"No module named '{name}'")
        self.EyeTracker = type("EyeTracker", (EyeTracker,), {"_library": self})

    def get_SDK_version(self):
        return "2.1.0.1" if self._name == "TittaPy_v2" else "1.11.0.1"

    def get_system_timestamp(self):
        return round((perf_counter() + SYSTEM_AHEAD_S) * 1e6)

    def find_all_eye_trackers(self):
        self._device.bench.log("search", self._name)
        if self._device.options["missed_searches"]:
            self._device.options["missed_searches"] -= 1
            return []
        return self._reachable()

    def get_eye_tracker_from_address(self, address):
        for info in self._reachable():
            if info["address"] == address:
                return info
        raise RuntimeError(f'Titta::cpp: Cannot get eye tracker "{address}"')

    def _reachable(self):
        return [
            {
                "device_name": "Dr Who's tracker",
                "serial_number": f"TPSP1-01{number}",
                "model": model,
                "firmware_version": "2.6.1",
                "runtime_version": "1.7.0",
                "address": f"tet-tcp://127.0.0.{number + 1}",
                "frequency": self._device.rate_hz,
                "tracking_mode": "human",
                "supported_frequencies": RATES_HZ,
            }
            for number, model in enumerate(self._device.options["models"])
            if (number or self._device.plugged_in())
            and (self._name != "TittaPy_v2" or model in CURRENT_MODELS)
        ]


class EyeTracker:
    def __init__(self, address):
        self._device, self._bench = self._library._device, self._library._device.bench
        self._buffers = {"gaze": [], "positioning": [], "notification": []}
        self._streams, self._connected = {"notification"}, True
        self._work, self._results, self._has_thread = deque(), deque(), False
        self._info = self._library.get_eye_tracker_from_address(address)
        self._bench.log("connected", [self._library._name, self._info["serial_number"]])

    def __del__(self):
        if self._has_thread:
            self.leave_calibration_mode(False)

    @property
    def model(self):
        return self._ask()["model"]

    @property
    def firmware_version(self):
        return self._ask()["firmware_version"]

    @property
    def supported_frequencies(self):
        return self._ask()["supported_frequencies"]

    @property
    def frequency(self):
        self._ask()
        return self._device.rate_hz

    @frequency.setter
    def frequency(self, rate_hz):
        if rate_hz not in self.supported_frequencies:
            raise RuntimeError("Titta::cpp: Cannot set eye tracker frequency")
        self._device.rate_hz = rate_hz
        self._notify("gaze_output_frequency_changed")

    @property
    def display_area(self):
        self._ask()
        width, height = map(float, self._device.options["display_mm"])
        return {
            "bottom_left": [-width / 2, 15.0, 5.0],
            "bottom_right": [width / 2, 15.0, 5.0],
            "top_left": [-width / 2, 15.0 + height, 5.0],
            "top_right": [width / 2, 15.0 + height, 5.0],
            "width": width,
            "height": height,
        }

    def start(self, stream):
        self._ask()
        if stream == "positioning" and not self._device.options["positioning"]:
            raise RuntimeError("Titta::cpp::start: Cannot start recording positioning stream")
        if stream == "gaze" and stream not in self._streams:
            self._next_s = perf_counter()
        assert stream in self._buffers
        self._streams.add(stream)
        return True

    def stop(self, stream):
        self._streams.discard(stream)
        return self._connected

    def is_recording(self, stream):
        return stream in self._streams

    def clear(self, stream):
        self._buffers[stream] = []

    def consume_N(self, stream):
        self._tick()
        rows, self._buffers[stream] = self._buffers[stream], []
        if not hasattr(self, "_examples"):
            examples = gaze_row(self._library._name), position_row(), notification_row()
            self._examples = dict(zip(self._buffers, examples, strict=True))
        return columns(self._examples[stream], rows)

    def enter_calibration_mode(self, do_monocular):
        if self._has_thread:
            return False
        self._has_thread, self._collected = True, {}
        self._queue("enter")
        return True

    def leave_calibration_mode(self, force=None):
        if force:
            self._device.calibrating = False
        if not self._has_thread:
            return False
        if self._work:  # it joins the thread, and holds Python's lock meanwhile
            self._bench.log("blocked")
            self._work.clear()
        self._finish("exit", None)
        self._has_thread = False
        return True

    def calibration_collect_data(self, coordinates):
        assert len(coordinates) == 2 and all(0 <= value <= 1 for value in coordinates)
        self._bench.log("collect", [*coordinates, perf_counter()])
        self._queue("collect_data", tuple(map(np.float32, coordinates)))

    def calibration_compute_and_apply(self):
        self._queue("compute")

    def calibration_get_data(self):
        self._queue("get_calibration_data")

    def calibration_apply_data(self, cal_data):
        assert isinstance(cal_data, list), "bytes are refused"
        self._queue("apply_calibration_data", cal_data)

    def calibration_retrieve_result(self):
        self._tick()
        return self._results.popleft() if self._results else None

    def _ask(self):
        if not self._device.plugged_in():
            raise RuntimeError("Titta::cpp: Cannot get eye tracker display area")
        return self._info

    def _notify(self, name):
        self._buffers["notification"].append(notification_row(name, self._device.rate_hz))

    def _tick(self):
        device = self._device
        if device.plugged_in() != self._connected:
            self._connected, self._next_s = not self._connected, perf_counter()
            self._notify("connection_restored" if self._connected else "connection_lost")
        for press in self._bench.presses()[device.presses :]:
            device.presses += 1
            self._notify(press)
        while self._work and perf_counter() > self._work[0][0] and not self._bench.is_on("stuck"):
            self._finish(*self._work.popleft()[1:])
        if not self._connected or self._bench.is_on("silent"):
            self._next_s = perf_counter()
        elif "gaze" in self._streams:
            self._send_gaze()

    def _send_gaze(self):
        device = self._device
        count = int((perf_counter() - LATENCY_S - self._next_s) * device.rate_hz) // BATCH * BATCH
        if count <= 0:
            return
        seen = device.seen()
        row = gaze_row(self._library._name, self._next_s, device.error, seen)
        for number in range(count):
            later_us = round(number * 1e6 / device.rate_hz)
            times = {name: row[name] + later_us for name in list(row)[:2]}
            self._buffers["gaze"].append(row | times)
        self._next_s += count / device.rate_hz
        if "positioning" in self._streams:
            self._buffers["positioning"].append(position_row(seen))

    def _queue(self, action, argument=None):
        if not self._has_thread:
            raise RuntimeError("Titta::cpp::isInCalibrationMode: call enterCalibrationMode first")
        self._work.append((perf_counter() + 0.05, action, argument))

    def _finish(self, action, argument):
        result = {"work_item": {"action": calibration_action[action]}}
        if not self._device.plugged_in():
            status = 200
        elif action != "enter" and not self._device.calibrating:
            status = 211
        else:
            status = getattr(self, f"_do_{action}")(argument, result) or 0
        text = f"Tobii SDK code: {status}: {_STATUSES[status]}"
        self._results.append(result | {"status": status, "status_string": text})
        self._bench.log("action", [action, status])

    def _do_enter(self, _, result):
        if self._device.calibrating or self._device.options["refuses_calibration"]:
            return 210
        self._device.calibrating = True
        return self._notify("calibration_mode_entered")

    def _do_exit(self, _, result):
        self._device.calibrating = False
        self._notify("calibration_mode_left")

    def _do_collect_data(self, point, result):
        device = self._device
        device.collections += 1
        if device.collections - 1 in device.options["looks_away"] or not device.seen():
            return 214
        self._collected[point] = device.seen()
        return 0

    def _do_compute(self, _, result):
        eyes = [eye for eye in EYES if any(eye in seen for seen in self._collected.values())]
        name = {0: "failure", 1: f"success_{''.join(eyes)}_eye", 2: "success"}[len(eyes)]
        points = [
            {"position_on_display_area_x": float(x), "position_on_display_area_y": float(y)}
            | {
                f"samples_{eye}_validity": [
                    calibration_eye_validity[
                        "valid_and_used" if eye in seen else "invalid_and_not_used"
                    ]
                ]
                for eye in EYES
            }
            for (x, y), seen in sorted(self._collected.items())
        ]
        result["calibration_result"] = {"status": calibration_status[name], "points": points}
        if not eyes:
            return 214
        self._device.error = 0.0
        return self._notify("calibration_changed")

    def _do_get_calibration_data(self, _, result):
        result["calibration_data"] = list(json.dumps(self._device.error).encode())

    def _do_apply_calibration_data(self, data, result):
        self._device.error = json.loads(bytes(data))
        self._notify("calibration_changed")
