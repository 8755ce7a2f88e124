"""Gazepoint trackers, through Gazepoint Control's TCP server."""

import contextlib
import socket
import threading
from collections.abc import Iterable, Mapping, Sequence
from ipaddress import ip_address
from math import nan
from pathlib import Path
from time import perf_counter

from tracker.acquisition.commands import Calibrate, Command, Follow, Mark, WholeScreen, Window
from tracker.devices import opengaze
from tracker.devices.base import Answer, Driver, Output, host_and_port
from tracker.devices.gazepoint import calibration
from tracker.devices.gazepoint.screens import Screens
from tracker.devices.opengaze import FIELD_GROUPS, Message, encode
from tracker.samples import Notice, Reading
from tracker.screen import Point, Screen

DEFAULT_PORT = 4242
_CONNECT_TIMEOUT_S = 2.0
_RECONNECT_TIMEOUT_S = 0.35  # trying again is quicker than waiting for TCP to do so
_REPLY_TIMEOUT_S = 2.0
_REPLY_AMID_GAZE_S = 0.25
_READ_BYTES = 1 << 14
_BACKLOG_BYTES = 1 << 22
_PROBE = "COMPANY_ID"
_PROBE_EVERY_S = 0.25
# Replies come in order, so the last one shows that the others are in.
_IDENTITY = ("SERIAL_ID", "API_ID", "SCREEN_SIZE", "TIME_TICK_FREQUENCY", "PRODUCT_ID")
_EMULATED = "emulated gaze"


def find_local() -> str | None:
    """The address of Gazepoint Control, if it is running on this computer."""
    try:
        socket.create_connection(("127.0.0.1", DEFAULT_PORT), timeout=0.3).close()
    except OSError:
        return None
    return f"gazepoint://127.0.0.1:{DEFAULT_PORT}"


def interpret(message: Message, tick_s: float = nan) -> Reading | Notice | None:
    """What is worth recording of a message, whatever came before it."""
    tag, name = message.tag, message.fields.get("ID")
    if tag == "REC":
        try:
            return opengaze.to_reading(message.fields, tick_s)
        except ValueError:
            return Notice("malformed", {"text": str(message.fields)[:2000]})
    if (tag in ("NACK", "UPDATE") and name != _PROBE) or name in (*_IDENTITY, "CALIB_RESULT"):
        return Notice("device", {"reply": tag, "fields": message.fields})
    return None if tag else Notice("malformed", message.fields)


class Gazepoint(Driver):
    advice = "start Gazepoint Control, and check the address"
    reopens_when_silent = True

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        self._screens = Screens(screen)
        self._lock = threading.RLock()  # commands and replies change the same state
        self._opened_before = self._timing_changed = False
        self._timing_found: dict[str, str] = {}
        self._traffic: Sequence[str] = ()

    @classmethod
    def check_address(cls, where: str) -> None:
        host_and_port(where, DEFAULT_PORT)

    def open(self) -> None:
        timeout_s = _RECONNECT_TIMEOUT_S if self._opened_before else _CONNECT_TIMEOUT_S
        self._socket = socket.create_connection(host_and_port(self.where, DEFAULT_PORT), timeout_s)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError):  # macOS refuses a size that others would cap
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BACKLOG_BYTES)
        self._screens.local = _is_local(self._socket)
        self._decoder = opengaze.Decoder()
        self._silent_s, self._tick_s, self._timeout_s = 0.0, nan, timeout_s
        self._identified = False
        self._early: list[Reading | Notice] = []
        with self._lock:
            self._calibration: calibration.Dialogue | None = None
            self._screens.reconnect()
            self._send(
                *(encode("GET", ID=name) for name in (*calibration.TIMING_S, *_IDENTITY)),
                *(encode("SET", ID=f"ENABLE_SEND_{group}", STATE=1) for group in FIELD_GROUPS),
                encode("SET", ID="ENABLE_SEND_DATA", STATE=1),
            )
        if not self._opened_before:
            self._await_identity()
            self._opened_before = True

    def read(self, timeout_s: float) -> Output:
        if self._early:
            early, self._early = self._early, []
            return early
        if timeout_s != self._timeout_s:
            self._timeout_s = timeout_s
            self._socket.settimeout(timeout_s)
        try:
            data = self._socket.recv(_READ_BYTES)
        except (TimeoutError, BlockingIOError):
            self._silent_s += timeout_s
            if self._silent_s >= _PROBE_EVERY_S:
                # A computer that has restarted resets the connection only when spoken to.
                self._silent_s = 0.0
                self._send(encode("GET", ID=_PROBE))
            return []
        self._silent_s = 0.0
        if reading := self._decoder.lone_record(data, self._tick_s):
            return [self._screens.in_window(reading) if self._screens.converts else reading]
        if not data:
            raise ConnectionError("the tracker closed the connection")
        return [item for message in self._decoder.feed(data) for item in self._hear(message)]

    def obey(self, command: Command) -> None:
        with self._lock:
            if isinstance(command, Mark):
                self._send(encode("SET", ID="USER_DATA", VALUE=command.text[:1000]))
                self._tell_all(self._screens.without_window())
            elif isinstance(command, Calibrate):
                self._calibrate(command.points)
            elif isinstance(command, Window | WholeScreen):
                self._tell_all(self._screens.place(command, self._send))
            elif isinstance(command, Follow) and self.steerable:
                self._steer(command)

    def examine(self) -> Iterable[Answer]:
        from tracker.devices.gazepoint.examination import Examination

        with self._lock:
            examination = Examination(self._socket, self._decoder, self._screens)
            self._traffic, self._timeout_s = examination.traffic, nan
            yield from examination.answers()

    def traffic(self) -> Sequence[str]:
        return self._traffic

    def finish(self, folder: Path | None) -> None:
        """Leave the server's settings as they were found."""
        self._tell_all(self._screens.without_window())
        undoing = self._screens.undo()
        if self._timing_changed:
            undoing += calibration.undo(self._timing_found)
        if undoing:
            # Closing with records unread resets the connection, and the server would miss these.
            with contextlib.suppress(OSError):
                self._socket.settimeout(_REPLY_TIMEOUT_S)
                self._send(*undoing, encode("GET", ID=_PROBE))
                heard, deadline_s = b"", perf_counter() + _REPLY_TIMEOUT_S
                while _PROBE.encode() not in heard and perf_counter() < deadline_s:
                    if not (data := self._socket.recv(_READ_BYTES)):
                        break
                    heard = heard[-20:] + data

    def close(self) -> None:
        self._socket.close()

    def _await_identity(self) -> None:
        """A recording's header says whether it is simulated. A server need not answer, though."""
        early: list[Reading | Notice] = []
        deadline_s = perf_counter() + _REPLY_TIMEOUT_S
        with contextlib.suppress(OSError):  # the next read reports it, after what has come
            while not self._identified and perf_counter() < deadline_s:
                early += (output := self.read(_PROBE_EVERY_S / 5))
                if any(isinstance(item, Reading) for item in output):
                    deadline_s = min(deadline_s, perf_counter() + _REPLY_AMID_GAZE_S)
        self._early = early

    def _hear(self, message: Message) -> list[Reading | Notice]:
        item = interpret(message, self._tick_s)
        if isinstance(item, Reading):
            return [self._screens.in_window(item) if self._screens.converts else item]
        output: list[Reading | Notice] = [item] if item else []
        tag, fields = message
        name = fields.get("ID", "")
        with self._lock:
            if name == "PRODUCT_ID":
                self._identify(fields)
            elif name == "SCREEN_SIZE" or tag == "UPDATE":
                output += self._screens.hear(message, self._send)
            elif name == "TIME_TICK_FREQUENCY" and self._screens.local:
                # The ticks are Windows' performance counter. `ClockMap` tests whether they fit.
                with contextlib.suppress(KeyError, ValueError, ZeroDivisionError):
                    self._tick_s = 1 / float(fields["FREQ"])
            elif name in calibration.TIMING_S and "VALUE" in fields and not self._timing_changed:
                self._timing_found[name] = fields["VALUE"]
            elif self._calibration and (notice := self._calibration.hear(message)):
                output.append(notice)
                if notice.kind == "calibration_done":
                    self._screens.calibrated(self._calibration.finished)
                    self._calibrate(())
        return output

    def _identify(self, fields: Mapping[str, str]) -> None:
        self._identified = True
        self.steerable = fields.get("VALUE") == "EMULATOR"
        if self.steerable and not self._opened_before:
            self.stand_in = _EMULATED
        elif self.steerable and not self.stand_in:
            raise ConnectionError("an emulator has taken the tracker's place")

    def _calibrate(self, points: Sequence[Point]) -> None:
        self._calibration = calibration.Dialogue(points) if points else None
        self._timing_changed |= bool(points)
        on_screen = [self._screens.on_screen(point) for point in points]
        self._send(*calibration.STOP, *(calibration.start(on_screen) if points else ()))

    def _steer(self, command: Follow) -> None:
        looks = (
            "{:.1f},{:.1f},{:.4f},{:.3f}".format(*self._screens.on_desktop(look[:2]), *look[2:])
            for look in command.looks
        )
        after_s = f"{command.t_s - perf_counter():.4f}"
        self._send(encode("SET", ID="EMULATOR_LOOKS", AFTER=after_s, LOOKS=" ".join(looks)))

    def _tell_all(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self.tell(notice)

    def _send(self, *messages: bytes) -> None:
        # Reading reports a broken connection, once all that did arrive has been read.
        with self._lock, contextlib.suppress(OSError):
            self._socket.sendall(b"".join(messages))


def _is_local(connection: socket.socket) -> bool:
    try:
        peer = connection.getpeername()[0]
    except OSError:  # it has hung up already, but what it sent can still be read
        return False
    return ip_address(peer).is_loopback or peer == connection.getsockname()[0]
