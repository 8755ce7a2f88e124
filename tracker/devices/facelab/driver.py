"""Seeing Machines faceLAB, through its real-time logging over TCP or UDP."""

import re
import socket
from collections.abc import Mapping
from math import isfinite, nan
from urllib.parse import parse_qsl

from tracker.devices.base import Driver, Output, host_and_port
from tracker.devices.facelab.packets import Decoder, Malformed, Packet
from tracker.errors import TrackerError, reason, suggest
from tracker.samples import Notice, Reading
from tracker.screen import Screen

TCP_PORT = 3000
UDP_PORT = 2001
_CONNECT_TIMEOUT_S = 2.0
_INFRARED_QUALITY = 3
_FRAMES_BEFORE_WARNING = 120
_OPTIONS = {
    "udp": ("", "given without a value"),
    "transport": ("tcp|udp", "tcp or udp"),
    "origin": ("top|bottom", "top or bottom"),
    "size": (r"[1-9]\d{0,5}x[1-9]\d{0,5}", "a size in pixels, such as 1920x1080"),
}


def to_reading(
    fields: Mapping[str, float | str], size_px: tuple[int, int], upwards: bool
) -> Reading:
    def number(name: str, default: float = 0) -> float:
        return float(fields.get(name, default))

    x_px, y_px = number("GAZE_PIXEL_X"), number("GAZE_PIXEL_Y")
    quality = max(number(f"GAZE_QUAL_{side}", _INFRARED_QUALITY) for side in "RL")
    tracked = quality == _INFRARED_QUALITY and (x_px or y_px)  # failed tracking gives zeros
    x = y = nan
    if tracked and number("GAZE_ON_SCREEN") and not number("BLINKING"):
        x, y = x_px / size_px[0], y_px / size_px[1]
    device_s = number("EXPERIMENT_TIME", nan)
    return Reading(
        device_s if isfinite(device_s) else nan,
        int(fields["FRAME_NUM"]),
        x,
        1 - y if upwards else y,
        fields={name: str(value) for name, value in fields.items()},
    )


def _parse(where: str) -> tuple[tuple[str, int], bool, dict[str, str]]:
    """The host and port, whether it is UDP, and the options."""
    place, _, query = where.partition("?")
    options = dict(parse_qsl(query, keep_blank_values=True))
    for name, value in options.items():
        if name not in _OPTIONS:
            raise TrackerError(f"'{name}' is not a faceLAB option; {suggest(name, _OPTIONS)}")
        pattern, meaning = _OPTIONS[name]
        if not re.fullmatch(pattern, value):
            raise TrackerError(f"The faceLAB option {name} must be {meaning}, not '{value}'.")
    udp = "udp" in options or options.get("transport") == "udp"
    return host_and_port(place, UDP_PORT if udp else TCP_PORT), udp, options


class FaceLab(Driver):
    advice = "turn on faceLAB's network logging, and add ?udp to the address if it sends UDP"

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        self._address, self._udp, options = _parse(where)
        width, height = options.get("size", f"{screen.width_px}x{screen.height_px}").split("x")
        self._size_px = int(width), int(height)
        self._upwards = options.get("origin") == "bottom"
        self._socket: socket.socket | None = None
        self._frames = 0
        self._has_sent_gaze = False
        self.reopens_when_silent = not self._udp

    @classmethod
    def check_address(cls, where: str) -> None:
        _parse(where)

    def open(self) -> None:
        self._decoder = Decoder()
        if self._udp:
            self._socket = self._listen()
        else:
            self._socket = socket.create_connection(self._address, _CONNECT_TIMEOUT_S)

    def read(self, timeout_s: float) -> Output:
        assert self._socket
        if self._socket.gettimeout() != timeout_s:
            self._socket.settimeout(timeout_s)
        try:
            data = self._socket.recv(1 << 16)
        except TimeoutError:
            return []
        if not data and not self._udp:
            raise ConnectionError("the tracker closed the connection")
        packets = self._decoder.feed(data, whole=self._udp)
        return [item for packet in packets for item in self._interpret(packet)]

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _listen(self) -> socket.socket:
        host, port = self._address
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.socket(family, socket.SOCK_DGRAM)
        try:
            listener.bind(self._address)
        except OSError as error:
            listener.close()
            raise TrackerError(
                f"Cannot listen for faceLAB on {host}:{port} ({reason(error)}); with ?udp, give "
                "this computer's own address and a port that no other program uses."
            ) from error
        return listener

    def _interpret(self, packet: Packet | Malformed) -> Output:
        if isinstance(packet, Malformed):
            return [Notice("malformed", {"text": packet.start.hex(" ")})]
        if packet.unknown_gaze:
            if self._has_sent_gaze:  # one damaged ID must not end a session
                return [Notice("malformed", {"text": "a packet with version 5 objects"})]
            raise TrackerError(
                "This faceLAB sends gaze in version 5 objects, whose layout is not public; "
                "relay its gaze to LSL with a program built on faceLAB's SDK, and use lsl://NAME."
            )
        self._frames += 1
        self._has_sent_gaze |= "GAZE_PIXEL_X" in packet.fields
        reading = to_reading(packet.fields, self._size_px, self._upwards)
        if self._frames == _FRAMES_BEFORE_WARNING and not self._has_sent_gaze:
            message = "faceLAB sends no screen intersection; check its world model and logging."
            return [reading, Notice("warning", {"message": message})]
        return [reading]
