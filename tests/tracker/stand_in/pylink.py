"""Stands in for SR Research's pylink, and for the Host PC behind it. It opens no socket.

The Host PC is the folder named by EYELINK_HOST_FOLDER. An EDF file there lists the messages and
commands that it got, and a test flips its switches by creating files.
"""

import json
import os
import re
import shutil
import threading
from collections import deque
from pathlib import Path
from time import perf_counter

SAMPLE_TYPE, STARTFIX, ENDFIX, LOSTDATAEVENT = 200, 7, 8, 63
MISSING_DATA = -32768
IN_IDLE_MODE, IN_SETUP_MODE, IN_RECORD_MODE, IN_TARGET_MODE = 1, 2, 4, 8
ENTER_KEY, ESC_KEY, KB_PRESS, KB_RELEASE = 13, 27, 10, -1

print("Pylink stand-in")


def _host(name):
    return Path(os.environ["EYELINK_HOST_FOLDER"]) / name


class SampleData:
    def __init__(self, values):
        self._values = values

    def getGaze(self):
        return tuple(self._values[:2])

    def getPupilSize(self):
        return self._values[2]


class Sample:
    def __init__(self, time_ms, left, right):
        self._time_ms, self._left, self._right = time_ms, left, right

    def getTime(self):
        return self._time_ms

    def getLeftEye(self):
        return self._left and SampleData(self._left)

    def getRightEye(self):
        return self._right and SampleData(self._right)

    def getPPD(self):
        return 31.5, 32.5

    def getFlags(self):
        return 1

    def getStatus(self):
        return 2

    def getInput(self):
        return 3

    def getButtons(self):
        return 4

    def getTargetX(self):
        return 5

    def getTargetY(self):
        return 6

    def getTargetDistance(self):
        return 7

    def getTargetFlags(self):
        return 8


class StartFixationEvent:
    def __init__(self, time_ms, eye):
        self._time_ms, self._eye = time_ms, eye

    def getTime(self):
        return self._time_ms

    def getEye(self):
        return self._eye


class EndFixationEvent(StartFixationEvent):
    pass


class EyeLink:
    """Sends the items in `script.json` if there is one, and otherwise a steady gaze at 500 Hz."""

    def __init__(self, trackeraddress):
        assert trackeraddress == "127.0.0.1"
        os.write(1, b"displayAPI: connecting\n")
        os.write(2, b"displayAPI: still connecting\n")
        self._thread = threading.get_ident()
        self._check()
        self._mode, self._file, self._settings = IN_IDLE_MODE, None, {}
        script = _host("script.json")
        self._script = deque(json.loads(script.read_text())) if script.exists() else None
        self._result = 1000

    def _check(self):
        assert threading.get_ident() == self._thread, "pylink is not thread-safe"
        if _host("unplugged").exists():
            raise RuntimeError("Could not connect to tracker")

    def _write(self, kind, text):
        self._check()
        if self._file:
            with self._file.open("a") as file:
                print(json.dumps([kind, perf_counter(), text]), file=file)
        return 0

    def isConnected(self):
        return int(not _host("unplugged").exists())

    def close(self):
        self._check()

    def getTrackerVersionString(self):
        return "EYELINK CL 5.15"

    def getCurrentMode(self):
        return self._mode

    def waitForModeReady(self, maxwait):
        return 0

    def setOfflineMode(self):
        self._check()
        self._mode = IN_IDLE_MODE

    def sendCommand(self, command_text):
        name, _, value = command_text.partition(" = ")
        self._settings[name] = value
        return self._write("command", command_text)

    def sendMessage(self, message_text, offset=0):
        assert len(message_text.encode("ascii")) <= 130 and message_text.isprintable()
        return self._write("message", message_text)

    def openDataFile(self, name):
        assert re.fullmatch(r"[0-9A-Z_]{1,8}\.EDF", name)
        if _host("full").exists():
            return -1
        self._file = _host(name)
        self._file.write_text("")
        return 0

    def closeDataFile(self):
        self._file = None
        return 0

    def receiveDataFile(self, src, dest):
        self._check()
        assert self._file is None and self._mode == IN_IDLE_MODE
        print("receiving", src)
        return Path(shutil.copyfile(_host(src), dest)).stat().st_size

    def startRecording(self, file_samples, file_events, link_samples, link_events):
        assert self._mode == IN_IDLE_MODE
        self._mode, self._next_ms = IN_RECORD_MODE, int(perf_counter() * 1000)
        return 0

    def stopRecording(self):
        self.setOfflineMode()

    def getNextData(self):
        self._check()
        if _host("stop recording").exists():
            _host("stop recording").unlink()
            self._mode = IN_IDLE_MODE
        if self._script:
            kind, *values = self._script.popleft()
            made = {SAMPLE_TYPE: Sample, STARTFIX: StartFixationEvent, ENDFIX: EndFixationEvent}
            self._item = made[kind](*values) if kind in made else None
            return kind
        if self._script is not None or self._mode != IN_RECORD_MODE:
            return 0
        if self._next_ms > perf_counter() * 1000:
            return 0
        _, _, right, bottom = map(int, self._settings["screen_pixel_coords"].split())
        x, y = 0.25 * (right + 1), 0.75 * (bottom + 1)
        self._item = Sample(self._next_ms + 7e8, (x - 5, y, 900), (x + 5, y, 950))
        self._next_ms += 2
        return SAMPLE_TYPE

    def getFloatData(self):
        return self._item

    def startSetup(self):
        self._mode = IN_SETUP_MODE

    def sendKeybutton(self, code, mods, state):
        if state != KB_PRESS:
            return
        self._write("key", code)
        if code == ord("c") and self._mode == IN_SETUP_MODE:
            assert self._settings["generate_default_targets"] == "NO"
            assert self._settings["enable_automatic_calibration"] == "YES"
            pairs = self._settings["calibration_targets"].split()
            assert self._settings["calibration_type"] == f"HV{len(pairs)}"
            self._targets = deque(tuple(map(int, pair.split(","))) for pair in pairs)
            self._mode, self._paced = IN_SETUP_MODE | IN_TARGET_MODE, False
        elif code in (ENTER_KEY, ESC_KEY):
            self._mode = IN_SETUP_MODE

    def acceptTrigger(self):
        self._paced = not _host("no eye").exists()

    def getTargetPositionAndState(self):
        if self._paced and self._targets:
            self._targets.popleft()
            if not self._targets:
                self._result = -1 if _host("bad calibration").exists() else 0
        return (1, *self._targets[0]) if self._targets else (0, 0, 0)

    def getCalibrationResult(self):
        result, self._result = self._result, 1000
        return result

    def getCalibrationMessage(self):
        return "calibration_result"
