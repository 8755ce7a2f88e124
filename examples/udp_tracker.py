"""A driver for a tracker that sends one UDP packet a sample: `seconds,x,y`, or `seconds` if lost.

gazelab run best-choice --participant P01 --tracker "driver://udp_tracker.py?127.0.0.1:5005"
"""

import select
import socket

from tracker.devices.base import Driver, Output, host_and_port
from tracker.samples import Notice, Reading


class UdpTracker(Driver):
    advice = "start the tracker's program"

    def open(self) -> None:
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(host_and_port(self.where, default_port=5005))

    def read(self, timeout_s: float) -> Output:
        if not select.select([self._socket], [], [], timeout_s)[0]:
            return []
        packet = self._socket.recv(1024)
        try:
            seconds, *position = map(float, packet.split(b","))
            if not position:
                return [Reading(device_s=seconds)]
            x, y = position  # in fractions of the screen, from the top left
        except ValueError:
            return [Notice("malformed", {"text": repr(packet)})]
        return [Reading(device_s=seconds, x=x, y=y)]

    def close(self) -> None:
        self._socket.close()
