"""An EyeLink Host PC, with a participant in front of it and an operator at its keyboard.

It follows pylink's help, the comments in the Host PC's INI files, and SR Research's examples. It
is stricter than they are in one way: leaving out a step or pause that the examples all make has
the worst consequence that it could have. Nothing here was compared with hardware.

Options (`Bench.configure`) are the keys of `DEFAULTS`. Switches are `unplugged`, `full`, `no eye`,
`unsteady eye`, `no sticker`, `link silent` and `short transfer`. The operator's presses are
`offline`, `setup`, `record`, `calibrate`, `space`, `backspace`, `escape`, `abort menu`,
`skip trial` and `toggle pupil`.
"""

import re
from collections import deque
from time import perf_counter

from bench import Bench

IDLE, SETUP, RECORD, TARGET, MENU = 1, 2, 4, 8, 64
NO_REPLY, ABORTED, REFUSED = 1000, 27, -1
MISSING = -32768
SAMPLE, LOST_DATA = 200, 63
MODE_SWITCH_S = 0.03  # "an additional 5 to 30 milliseconds"
FLUSH_S = 0.5
QUEUE_LENGTH = 4000
GAZE = 0.25, 0.75
"""Where the participant looks, in fractions of the display, when there is no target."""
MODELS = {
    # Before 2.1, an EyeLink I ignores read requests.
    "I": {"hardware": 1, "version": "EYELINK I 2.04", "rate_hz": 250, "answers_reads": False},
    "II": {"hardware": 2, "version": "EYELINK II 2.31", "rate_hz": 500},
    "1000": {"version": "EYELINK CL 4.594", "rate_hz": 1000, "eyes": "L"},
    # Whole milliseconds, so each time comes twice.
    "1000 Plus": {"version": "EYELINK CL 5.03", "rate_hz": 2000, "eyes": "R"},
    "Portable Duo": {"version": "EYELINK CL 6.14", "rate_hz": 500, "remote": True},
}
DEFAULTS = {
    "model": None,
    "hardware": 3,
    "version": "EYELINK CL 5.15",
    "rate_hz": 500,
    "eyes": "LR",
    "remote": False,
    "answers_reads": True,
    "pupil": "AREA",
    "pixels": "0 0 1023 767",  # as the last experiment left them
    "display_mm": [500, 250],
    "calibrated": True,  # if not, gaze is a tenth of the display too far right
    "verdict": 0,  # of a calibration that was run properly: 0 good, 1 poor, -1 failed
    "visible_flag": 1,  # the C library's help says 1, and pylink's 0
    "dropped_keys": 0,
    "ignores_escape": False,
    "speed": 10,  # how much quicker than its pacing the participant is
    "script": None,  # link items to send instead of a steady gaze
}
PRESCALERS = {"AREA": 1, "DIAMETER": 128}
_ANY_MODE = {"record_status_message", "clear_screen", "add_file_preamble_text"}
_SETTINGS = {
    *("screen_pixel_coords", "screen_phys_coords", "pupil_size_diameter", "link_sample_data"),
    *("calibration_type", "generate_default_targets", "calibration_targets"),
    *("calibration_samples", "calibration_sequence"),
    *("enable_automatic_calibration", "automatic_calibration_pacing"),
}
# The side of the centre on which each target has to lie, in the order of CALIBR.INI.
_CORNERS = [(-1, -1), (1, -1), (-1, 1), (1, 1)]
_LAYOUT = [(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0), *_CORNERS, *_CORNERS]


def numbers(text):
    return [float(number) for number in re.findall(r"-?[\d.]+", text)]


class Host:
    """It outlives connections, and moves on whenever the library is called."""

    def __init__(self):
        self.bench = Bench()
        given = self.bench.options()
        assert set(given) <= set(DEFAULTS)
        self.options = DEFAULTS | MODELS.get(given.get("model"), {}) | given
        x_mm, y_mm = (length / 2 for length in self.options["display_mm"])
        self.settings = {
            "screen_pixel_coords": self.options["pixels"],
            "screen_phys_coords": f"{-x_mm:f}, {y_mm:f}, {x_mm:f}, {-y_mm:f}",
            "pupil_size_diameter": self.options["pupil"],
            "link_sample_data": "LEFT,RIGHT,GAZE",
            "generate_default_targets": "YES",
            "enable_automatic_calibration": "NO",
            "automatic_calibration_pacing": "1000",
        }
        self.mode, self.ready_s, self.recorded_s = SETUP, 0.0, 0.0
        self.error = 0.0 if self.options["calibrated"] else 0.1
        self.result, self.message = 0, "validation_result"  # of the last experiment, unread
        self.file = self.calibration = None
        self.target_px = 0, 0
        self.queue, self.on_link, self.selection = deque(), False, 0
        self._keys, self._presses, self._message_s = deque(), 0, deque([0.0], maxlen=10)
        self._script = deque(self.options["script"] or [])
        self.command("calibration_type = HV9")

    def tick(self):
        self._send_samples()
        for press in self.bench.presses()[self._presses :]:
            self._presses += 1
            self._operate(press)
        while self._keys and self._keys[0][0] <= perf_counter():
            self._obey_key(self._keys.popleft()[1])
        if self.calibration:
            self.calibration.tick()

    def enter(self, mode):
        """Keys that it has not got round to, and a calibration not yet accepted, are dropped."""
        if self.mode & RECORD:
            self.recorded_s = perf_counter()
        self.mode, self.ready_s = mode, perf_counter() + MODE_SWITCH_S
        self.calibration, self.on_link = None, False
        self._keys.clear()
        self.bench.log("mode", mode)

    def record(self, on_link):
        self.enter(RECORD)
        self.on_link, self._start_s, self._sent = on_link, perf_counter(), 0

    def command(self, text):
        name, value = re.fullmatch(r"(\w+)[ =]*(.*)", text).groups()
        if name not in _ANY_MODE and (name not in _SETTINGS or self.mode & (RECORD | TARGET)):
            self.bench.log("refused", text)
            return REFUSED
        self.bench.log("command", text)
        self.settings[name] = value
        if name == "calibration_type" and self.settings["generate_default_targets"] == "YES":
            _, _, right, bottom = numbers(self.settings["screen_pixel_coords"])
            self.settings["calibration_targets"] = " ".join(
                f"{right * (0.5 + 0.44 * x):.0f},{bottom * (0.5 + 0.415 * y):.0f}"
                for x, y in _LAYOUT[: int(value[2:])]
            )
        return 0

    def write_message(self, text):
        """Ten in a row, with no pause, overrun it."""
        now_s = perf_counter()
        overrun = len(self._message_s) == 10 and now_s - self._message_s[0] < 0.009
        self._message_s.append(now_s)
        if self.file and not overrun:
            self.bench.log("message", text[:130], file=self.file)

    def close_file(self):
        if self.file and (self.mode & RECORD or perf_counter() - self.recorded_s < FLUSH_S):
            (self.bench.folder / self.file).write_bytes(b"damaged")
        self.file = None

    def key(self, code):
        if perf_counter() < self.ready_s:
            return
        if self.options["dropped_keys"]:
            self.options["dropped_keys"] -= 1
            return
        self._keys.append((perf_counter() + MODE_SWITCH_S, code))

    def _obey_key(self, code):
        self.bench.log("key", code)
        if code == ord("c") and self.mode == SETUP:
            self.enter(SETUP | TARGET)
            self.calibration = Calibration(self)
        elif code in (13, 32) and self.calibration:
            self.calibration.accept()
        elif code == 27 and self.calibration and not self.options["ignores_escape"]:
            self.result = self.result if self.calibration.finished else ABORTED
            self.enter(SETUP)

    def _operate(self, press):
        if press in ("offline", "setup", "abort menu"):
            self.enter({"offline": IDLE, "setup": SETUP, "abort menu": MENU}[press])
        elif press == "record":
            self.record(on_link=False)  # record_data_defaults is 1, 1, 0, 0
        elif press == "skip trial":
            self.selection = 3
        elif press == "toggle pupil":
            now = self.settings["pupil_size_diameter"]
            self.settings["pupil_size_diameter"] = "DIAMETER" if now == "AREA" else "AREA"
        elif press == "backspace":
            self.calibration.go_to(self.calibration.index - 1)
        else:
            self._obey_key({"calibrate": ord("c"), "space": 32, "escape": 27}[press])

    def _send_samples(self):
        if not self.on_link or self.bench.is_on("link silent"):
            return
        if self.options["script"]:
            self.queue += self._script
            self._script.clear()
            return
        rate_hz = self.options["rate_hz"]
        due = int((perf_counter() - self._start_s) * rate_hz)
        if due - self._sent + len(self.queue) > QUEUE_LENGTH:
            self.queue, self._sent = deque([[LOST_DATA]]), due
        if due > self._sent:
            sample, start_ms = self._sample(), int(self._start_s * 1000) + 700_000_000
            for number in range(self._sent, due):
                self.queue.append([SAMPLE, start_ms + number * 1000 // rate_hz, *sample])
            self._sent = due

    def _sample(self):
        left, top, right, bottom = numbers(self.settings["screen_pixel_coords"])
        x = left + (GAZE[0] + self.error) * (right - left + 1)
        y = top + GAZE[1] * (bottom - top + 1)
        contents = self.settings["link_sample_data"]
        pupil = {"AREA": 900.0, "DIAMETER": 3840.0}[self.settings["pupil_size_diameter"]]
        eye = [x, y, pupil if "AREA" in contents else MISSING]
        if self.bench.is_on("no eye"):
            eye = [MISSING, MISSING, 0]
        sticker = None
        if self.options["remote"] and "HTARGET" in contents:
            hidden = self.bench.is_on("no sticker")
            sticker = [MISSING, MISSING, MISSING, 0x4000] if hidden else [5069, 3637, 5775, 0]
        return *(eye if side in self.options["eyes"] else None for side in "LR"), sticker


class Calibration:
    """The first target waits for a key, comes again at the end, and the result waits for Enter."""

    def __init__(self, host):
        self._host, self.finished, self._paced = host, False, False
        values = numbers(host.settings["calibration_targets"])
        self._targets = list(zip(values[::2], values[1::2], strict=True))
        self._order = [self._targets[0], *self._targets[:0:-1], self._targets[0]]
        self._hurried = False
        self.go_to(0)

    @property
    def visible(self):
        return not self.finished and perf_counter() > self._shown_s

    def go_to(self, index):
        self.index, self._shown_s = index, perf_counter() + MODE_SWITCH_S
        self._drawn_s = None

    def look(self):
        """The participant can only look at a target that the other computer has asked about."""
        if self.visible and self._drawn_s is None:
            self._drawn_s = perf_counter()
            self._host.target_px = self._order[self.index]
            self._host.bench.log("target", self._host.target_px)

    def tick(self):
        host = self._host
        pace_s = float(host.settings["automatic_calibration_pacing"]) / 1000 / host.options["speed"]
        steady = self._drawn_s and perf_counter() > self._drawn_s + pace_s
        if steady and self._paced and not (self.finished or host.bench.is_on("unsteady eye")):
            self.accept()

    def accept(self):
        host = self._host
        if self.finished:
            if self._verdict >= 0:
                host.error = 0.03 * self._verdict
                host.bench.log("calibrated", host.settings["calibration_type"])
            host.enter(SETUP)
        elif not host.bench.is_on("no eye"):
            self._hurried |= self._drawn_s is None
            self._paced = host.settings["enable_automatic_calibration"] == "YES"
            if self.index + 1 < len(self._order):
                self.go_to(self.index + 1)
            else:
                self.finished, self._verdict = True, self._judge()
                host.result, host.message = self._verdict, f"calibration_result: {self._verdict}"

    def _judge(self):
        kind, (centre_x, centre_y) = self._host.settings["calibration_type"], self._targets[0]
        sides = [
            ((x > centre_x) - (x < centre_x), (y > centre_y) - (y < centre_y))
            for x, y in self._targets
        ]
        if self._hurried or sides != _LAYOUT[: int(kind[2:])]:
            return -1
        if kind == "HV9" and self._host.options["remote"]:  # "should NOT be used for remote mode"
            return 1
        return self._host.options["verdict"]
