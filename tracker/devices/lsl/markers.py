"""Publishes markers as an LSL stream, for LabRecorder or an EEG system."""

import socket
import time
from typing import Any

from tracker.devices.lsl.clock import lsl_ahead_s
from tracker.devices.lsl.library import load_pylsl
from tracker.errors import TrackerError, reason

_LINGER_S = 0.25


class MarkerOutlet:
    """Announces itself on the network, as far as the user's LSL configuration allows."""

    def __init__(self, name: str) -> None:
        if not name.strip():
            raise TrackerError("An LSL marker stream needs a name.")
        self._lsl = lsl = load_pylsl()
        # With the same source ID a recorder picks the stream up again when a session resumes.
        source_id = f"gazelab:{socket.gethostname()}:{name.encode().hex()}"
        try:
            info = lsl.StreamInfo(name, "Markers", 1, lsl.IRREGULAR_RATE, lsl.cf_string, source_id)
            self._outlet: Any = lsl.StreamOutlet(info)
        except RuntimeError as error:
            raise TrackerError(
                f"The LSL marker stream '{name}' cannot be started ({reason(error)})."
            ) from error

    def push(self, text: str, t_s: float) -> None:
        """Send a marker for a time on `time.perf_counter`. Does nothing once closed."""
        if (outlet := self._outlet) is not None:
            offset_s = lsl_ahead_s(self._lsl)
            outlet.push_sample([text.encode(errors="replace").decode()], t_s + offset_s)

    def close(self) -> None:
        outlet, self._outlet = self._outlet, None
        if outlet is not None and outlet.have_consumers():
            time.sleep(_LINGER_S)  # LSL has no flush, and drops what is unread when an outlet goes
