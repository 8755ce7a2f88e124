"""The process in which PyGaze runs. It serves one connection, and is then thrown away."""

import contextlib
import gc
import html
import io
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from tracker.acquisition.commands import Mark
from tracker.devices.pygaze import windowless
from tracker.devices.pygaze.backends import BACKENDS, Record, to_reading
from tracker.errors import TrackerError, reason
from tracker.process import link_to_parent
from tracker.samples import Notice
from tracker.screen import Screen

CLOSE_TIMEOUT_S = 3.0
_POLL_S = 0.001

_Records = Iterator[tuple[Record, Any] | None]
"""Each new record with its position in pixels, and None when there is none for now."""


class Open(NamedTuple):
    """Answered with a notice, after which readings follow, or with an error."""

    kind: str
    options: dict[str, str]
    screen: Screen
    log_stem: Path


class Host:
    def __init__(self) -> None:
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._hung_up = threading.Event()
        self._broken = False
        self._parent = link_to_parent(self._receive)
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            os.dup2(nowhere.fileno(), 2)
        threading.excepthook = self._thread_died

    def run(self) -> None:
        """PyGaze is only called on another thread, so that this one can always end the process."""
        serving = threading.Thread(target=self._serve, daemon=True)
        serving.start()
        self._hung_up.wait()
        serving.join(0 if self._broken else CLOSE_TIMEOUT_S)
        for item in gc.get_objects():  # the logs that a tracker which hangs has not closed
            if type(item) is io.TextIOWrapper:
                with contextlib.suppress(OSError, ValueError):
                    item.flush()
        os._exit(0)

    def _receive(self, message: object) -> None:
        self._inbox.put(message)
        if message is None:
            self._hung_up.set()

    def _thread_died(self, failure: threading.ExceptHookArgs) -> None:
        self._broken = True
        self._parent.send(ConnectionError(f"PyGaze's reader died of {failure.exc_type.__name__}"))

    def _serve(self) -> None:
        while (request := self._inbox.get()) is not None:
            if isinstance(request, Mark):
                continue
            try:
                tracker = windowless.start(*request)
            except TrackerError as error:
                self._parent.send(error)
            except Exception as error:  # PyGaze raises plain exceptions for an absent device
                self._parent.send(ConnectionError(reason(error)))
            else:
                self._record(tracker, request)
                return

    def _record(self, tracker: Any, request: Open) -> None:
        self._broken = False
        # PyGaze leaves it out if the device did not answer.
        rate_hz = BACKENDS[request.kind].states_rate and getattr(tracker, "samplerate", None)
        emulated = windowless.is_emulator(request.kind, tracker)
        self._parent.send(Notice("connected", {"rate_hz": rate_hz, "emulated": emulated}))
        polling = threading.Thread(target=self._poll, args=(tracker, request), daemon=True)
        polling.start()
        while (mark := self._inbox.get()) is not None:
            # PyGaze writes markers as they are, into tab-separated files and into XML.
            text = "".join(c if c.isprintable() else " " for c in mark.text[:1000])
            text = text.encode("ascii", "backslashreplace").decode()
            tracker.log(html.escape(text) if request.kind == "opengaze" else text)
        polling.join()
        tracker.stop_recording()
        tracker.close()

    def _poll(self, tracker: Any, request: Open) -> None:
        backend = BACKENDS[request.kind]
        if backend.newest:
            records = _newest_records(tracker, backend.newest)
        else:
            records = _queued_records(tracker.opengaze.records, request.screen)
        while not self._hung_up.is_set():
            if new := next(records):
                self._parent.send(to_reading(backend, *new, request.screen))
            else:
                time.sleep(_POLL_S)


def _newest_records(tracker: Any, newest: Callable[[Any], Record]) -> _Records:
    sent = repr({})  # compared as text, since NaN differs from itself
    while True:
        record = newest(tracker)
        if record and (seen := repr(record)) != sent:
            position_px = tracker.sample()
            if repr(newest(tracker)) == seen:  # or else the position may be the next record's
                sent = seen
                yield record, position_px
        else:
            yield None


def _queued_records(records: deque[dict[str, str]], screen: Screen) -> _Records:
    while True:
        while records:
            record = records.popleft()
            x, y = (float(record.get(name, "nan")) for name in ("BPOGX", "BPOGY"))
            yield record, screen.to_px((x, y))
        yield None


if __name__ == "__main__":
    Host().run()
