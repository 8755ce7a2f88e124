"""Gazepoint trackers, through Gazepoint Control's TCP server."""

import socket
from collections.abc import Sequence

from tracker.acquisition.commands import Calibrate, Command, Mark
from tracker.devices import opengaze
from tracker.devices.base import Driver, Output, host_and_port
from tracker.devices.opengaze import Message, encode
from tracker.samples import Notice, Reading
from tracker.screen import Point

DEFAULT_PORT = 4242
_CONNECT_TIMEOUT_S = 2.0
_RECONNECT_TIMEOUT_S = 0.35  # trying again is quicker than waiting for TCP to do so
_READ_BYTES = 1 << 14
_PROBE = "COMPANY_ID"
_PROBE_EVERY_S = 0.25
_IDENTITY = ("PRODUCT_ID", "SERIAL_ID", "API_ID", "SCREEN_SIZE", "TIME_TICK_FREQUENCY")
# Not KB: what is typed on the tracker's computer is none of the recording's business.
_FIELD_GROUPS = (
    *("COUNTER", "TIME", "TIME_TICK", "POG_FIX", "POG_LEFT", "POG_RIGHT", "POG_BEST"),
    *("PUPIL_LEFT", "PUPIL_RIGHT", "EYE_LEFT", "EYE_RIGHT", "PUPILMM", "BLINK", "CURSOR"),
    *("DIAL", "GSR", "HR", "TTL", "USER_DATA"),
)


def find_local() -> str | None:
    """The address of Gazepoint Control, if it is running on this computer."""
    try:
        socket.create_connection(("127.0.0.1", DEFAULT_PORT), timeout=0.3).close()
    except OSError:
        return None
    return f"gazepoint://127.0.0.1:{DEFAULT_PORT}"


def interpret(message: Message) -> Reading | Notice | None:
    name = message.fields.get("ID")
    try:
        if message.tag == "REC":
            return opengaze.to_reading(message.fields)
        if message.tag == "CAL" and name == "CALIB_START_PT":
            point = {"x": float(message.fields["CALX"]), "y": float(message.fields["CALY"])}
            return Notice("calibration_point", point)
    except (ValueError, KeyError):
        return Notice("malformed", {"text": str(message.fields)[:2000]})
    if message.tag == "CAL" and name == "CALIB_RESULT":
        return Notice("calibration_done", {"result": message.fields})
    if (message.tag in ("NACK", "UPDATE") and name != _PROBE) or name in _IDENTITY:
        return Notice("device", {"reply": message.tag, "fields": message.fields})
    return None if message.tag else Notice("malformed", message.fields)


class Gazepoint(Driver):
    advice = "start Gazepoint Control, and check the address"
    reopens_when_silent = True
    _connect_timeout_s = _CONNECT_TIMEOUT_S

    @classmethod
    def check_address(cls, where: str) -> None:
        host_and_port(where, DEFAULT_PORT)

    def open(self) -> None:
        address = host_and_port(self.where, DEFAULT_PORT)
        self._socket = socket.create_connection(address, self._connect_timeout_s)
        self._connect_timeout_s, self._silent_s = _RECONNECT_TIMEOUT_S, 0.0
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._decoder = opengaze.Decoder()
        # Replies carry no request number and mix with samples, so nothing waits for them.
        self._send(
            *(encode("GET", ID=name) for name in _IDENTITY),
            *(encode("SET", ID=f"ENABLE_SEND_{group}", STATE=1) for group in _FIELD_GROUPS),
            encode("SET", ID="ENABLE_SEND_DATA", STATE=1),
        )

    def read(self, timeout_s: float) -> Output:
        if self._socket.timeout != timeout_s:
            self._socket.settimeout(timeout_s)
        try:
            data = self._socket.recv(_READ_BYTES)
        except TimeoutError:
            self._silent_s += timeout_s
            if self._silent_s >= _PROBE_EVERY_S:
                # A computer that has restarted resets the connection only when spoken to.
                self._silent_s = 0.0
                self._send(encode("GET", ID=_PROBE))
            return []
        self._silent_s = 0.0
        if not data:
            raise ConnectionError("the tracker closed the connection")
        return [item for message in self._decoder.feed(data) if (item := interpret(message))]

    def obey(self, command: Command) -> None:
        if isinstance(command, Mark):
            self._send(encode("SET", ID="USER_DATA", VALUE=command.text[:1000]))
        elif isinstance(command, Calibrate):
            self._calibrate(command.points)

    def close(self) -> None:
        self._socket.close()

    def _calibrate(self, points: Sequence[Point]) -> None:
        """Without CALIBRATE_SHOW the server draws nothing, and announces each point."""
        if not points:
            self._send(encode("SET", ID="CALIBRATE_START", STATE=0))
            return
        self._send(
            encode("SET", ID="CALIBRATE_CLEAR"),
            *(
                encode("SET", ID="CALIBRATE_ADDPOINT", X=f"{x:.4f}", Y=f"{y:.4f}")
                for x, y in points
            ),
            encode("SET", ID="CALIBRATE_DELAY", VALUE=0.7),
            encode("SET", ID="CALIBRATE_TIMEOUT", VALUE=1.25),
            encode("SET", ID="CALIBRATE_START", STATE=1),
        )

    def _send(self, *messages: bytes) -> None:
        self._socket.sendall(b"".join(messages))
