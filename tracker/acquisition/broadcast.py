"""Gaze, markers and labels for other programs. Nothing here starts unless it is asked for."""

import json
import threading
from collections.abc import Mapping
from math import isnan
from typing import Any

from tracker.acquisition.commands import Sharing
from tracker.errors import TrackerError, reason


class Broadcast:
    """A ZeroMQ publisher and an LSL marker stream. A slow subscriber holds nobody up."""

    def __init__(self, sharing: Sharing) -> None:
        self._lock = threading.Lock()
        self._socket = self._markers = None
        if sharing.publish:
            import zmq

            where = sharing.publish
            address = f"tcp://127.0.0.1:{where}" if where.isdigit() else where
            self._context = zmq.Context()
            self._socket = self._context.socket(zmq.PUB)
            self._socket.sndhwm = 10_000
            try:
                self._socket.bind(address)
            except zmq.ZMQError as error:
                self._context.destroy()
                raise TrackerError(
                    f"Nothing can be published at {address} ({reason(error)}); give a free port."
                ) from error
        if sharing.lsl_markers:
            from tracker.devices.lsl.markers import MarkerOutlet

            self._markers = MarkerOutlet(sharing.lsl_markers)

    @property
    def publishes(self) -> bool:
        return self._socket is not None

    def publish(self, topic: str, content: Mapping[str, Any]) -> None:
        with self._lock:
            if self._socket is not None:
                plain = {
                    k: None if isinstance(v, float) and isnan(v) else v for k, v in content.items()
                }
                self._socket.send_multipart([topic.encode(), json.dumps(plain).encode()])

    def mark(self, text: str, t_s: float) -> None:
        if self._markers:
            self._markers.push(text, t_s)

    def close(self) -> None:
        with self._lock:
            if self._socket is not None:
                self._socket = None
                self._context.destroy(linger=500)
        if self._markers:
            self._markers.close()
