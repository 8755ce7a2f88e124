"""Stands in for SR Research's pylink, as its help describes it. It opens no socket.

The Host PC behind it is in `eyelink_host`. An EDF file there lists the messages that it got.
"""

import os
import re
import threading
import time
from pathlib import Path

import eyelink_host

SAMPLE_TYPE, STARTFIX, ENDFIX, LOSTDATAEVENT = 200, 7, 8, 63
MISSING_DATA, TFLAG_MISSING, TRIAL_ERROR = -32768, 0x4000, -1
IN_IDLE_MODE, IN_SETUP_MODE, IN_RECORD_MODE, IN_TARGET_MODE = 1, 2, 4, 8
IN_USER_MENU, IN_DISCONNECT_MODE = 64, 16384
ENTER_KEY, ESC_KEY, KB_PRESS, KB_RELEASE = 13, 27, 10, -1

print("Pylink stand-in")
_hosts = []


class SampleData:
    def __init__(self, values):
        self._values = values

    def getGaze(self):
        return tuple(self._values[:2])

    def getPupilSize(self):
        return self._values[2]


class Sample:
    def __init__(self, time_ms, left, right, sticker=None):
        self._time_ms, self._left, self._right = time_ms, left, right
        self._sticker = sticker or [MISSING_DATA] * 4

    def getTime(self):
        return self._time_ms

    def getLeftEye(self):
        return self._left and SampleData(self._left)

    def getRightEye(self):
        return self._right and SampleData(self._right)

    def getPPD(self):
        return 31.5, 32.5

    def getFlags(self):
        return 0x8000 * bool(self._left) | 0x4000 * bool(self._right)

    def getStatus(self):
        return 2

    def getInput(self):
        return 3

    def getButtons(self):
        return 4

    def getTargetX(self):
        return self._sticker[0]

    def getTargetY(self):
        return self._sticker[1]

    def getTargetDistance(self):
        return self._sticker[2]

    def getTargetFlags(self):
        return self._sticker[3]


class StartFixationEvent:
    def __init__(self, time_ms, eye):
        self._time_ms, self._eye = time_ms, eye

    def getTime(self):
        return self._time_ms

    def getEye(self):
        return self._eye


class EndFixationEvent(StartFixationEvent):
    pass


class ILinkData:
    def __init__(self, rate_hz=0, prescaler=0):
        self._rate_hz, self._prescaler = rate_hz, prescaler

    def getSampleRate(self):
        return 10 * self._rate_hz

    def getPupilPrescaler(self):
        return self._prescaler


class EyeLink:
    def __init__(self, trackeraddress):
        assert trackeraddress == "127.0.0.1"
        os.write(1, b"displayAPI: connecting\n")
        os.write(2, b"displayAPI: still connecting\n")
        if not _hosts:
            _hosts.append(eyelink_host.Host())
        self._pc, self._thread, self._closed = _hosts[0], threading.get_ident(), False
        self._info, self._item, self._reply = ILinkData(), None, None
        if not self.isConnected():
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        self._pc.queue.clear()
        # The real constructor does this too, and only version 4 and later know HTARGET.
        remote = self.getTrackerVersion() >= 3 and float(self.getTrackerVersionString()[11:]) >= 4
        self._pc.settings["link_sample_data"] = "LEFT,RIGHT,GAZE,AREA" + ",HTARGET" * remote

    @property
    def _host(self):
        if not self.isConnected():
            raise RuntimeError("Link terminated")
        self._pc.tick()
        return self._pc

    def isConnected(self):
        assert threading.get_ident() == self._thread, "pylink is not thread-safe"
        self._closed |= self._pc.bench.is_on("unplugged")  # a link never comes back by itself
        return int(not self._closed)

    def close(self):
        self._closed = True
        return 0

    def getTrackerVersion(self):
        return self._host.options["hardware"]

    def getTrackerVersionString(self):
        return self._host.options["version"]

    def getTrackerInfo(self):
        """Empty until the start of a block of samples has been read."""
        return self._info

    def getCurrentMode(self):
        return self._host.mode if self.isConnected() else IN_DISCONNECT_MODE

    def userMenuSelection(self):
        selection, self._pc.selection = self._host.selection, 0
        return selection

    def waitForModeReady(self, maxwait):
        left_s = self._host.ready_s - time.perf_counter()
        time.sleep(max(min(left_s + 0.001, maxwait / 1000), 0))
        return int(left_s > maxwait / 1000)

    def setOfflineMode(self):
        if self._host.mode != IN_IDLE_MODE:
            self._host.enter(IN_IDLE_MODE)
        self.waitForModeReady(500)

    def sendCommand(self, command_text):
        return self._host.command(command_text)

    def sendMessage(self, message_text, offset=0):
        assert message_text.isascii() and message_text.isprintable()
        self._host.write_message(message_text)
        return int(len(message_text) > 130)

    def readRequest(self, text):
        host, self._reply = self._host, None
        if host.options["answers_reads"]:
            self._reply = time.perf_counter() + 0.005, host.settings[text]
        return 0

    def readReply(self):
        return self._reply[1] if self._reply and time.perf_counter() > self._reply[0] else None

    def openDataFile(self, name):
        host = self._host
        if host.mode == IN_RECORD_MODE:
            host.close_file()
        host.file = None
        if host.bench.is_on("full") or not re.fullmatch(r"[0-9A-Z_]{1,8}\.EDF", name):
            return -1
        host.file = name
        (host.bench.folder / name).write_bytes(b"")  # it overwrites without asking
        return 0

    def closeDataFile(self):
        self._host.close_file()
        return 0

    def receiveDataFile(self, src, dest):
        host = self._host
        source = host.bench.folder / src
        if src == host.file or host.mode != IN_IDLE_MODE or not source.exists():
            raise RuntimeError("Error receiving file")
        print("receiving", src)
        content = source.read_bytes()
        Path(dest).write_bytes(content[:9] if host.bench.is_on("short transfer") else content)
        return len(content)

    def startRecording(self, file_samples, file_events, link_samples, link_events):
        if self._host.mode != IN_IDLE_MODE:
            return TRIAL_ERROR
        self._host.queue.clear()
        self._host.record(on_link=bool(link_samples))
        self._info = ILinkData()
        return 0

    def stopRecording(self):
        self.setOfflineMode()

    def getNextData(self):
        if not self._pc.queue and not (self.isConnected() and self._host.queue):
            return 0
        kind, *values = self._pc.queue.popleft()
        made = {SAMPLE_TYPE: Sample, STARTFIX: StartFixationEvent, ENDFIX: EndFixationEvent}
        self._item = made[kind](*values) if kind in made else None
        prescaler = eyelink_host.PRESCALERS[self._pc.settings["pupil_size_diameter"]]
        self._info = ILinkData(self._pc.options["rate_hz"], prescaler)
        return kind

    def getFloatData(self):
        return self._item

    def startSetup(self):
        self._host.enter(IN_SETUP_MODE)
        return 0

    def sendKeybutton(self, code, mods, state):
        if state == KB_PRESS:
            self._host.key(code)
        return 0

    def acceptTrigger(self):
        if calibration := self._host.calibration:
            calibration.accept()
        return eyelink_host.NO_REPLY

    def getTargetPositionAndState(self):
        """A target that is hidden keeps its last position."""
        host = self._host
        if host.calibration:
            host.calibration.look()
        visible = bool(host.calibration and host.calibration.visible)
        return int(visible == bool(host.options["visible_flag"])), *map(int, host.target_px)

    def getCalibrationResult(self):
        result, self._pc.result = self._host.result, eyelink_host.NO_REPLY
        return result

    def getCalibrationMessage(self):
        return self._host.message
