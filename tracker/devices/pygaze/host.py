"""The process in which PyGaze runs. It serves one connection, and is then thrown away."""

import contextlib
import gc
import html
import io
import os
import threading
import time
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from tracker.acquisition.commands import Mark
from tracker.devices.pygaze import windowless
from tracker.devices.pygaze.backends import BACKENDS, to_reading
from tracker.errors import TrackerError, reason
from tracker.process import link_to_parent
from tracker.samples import Notice
from tracker.screen import Screen

CLOSE_TIMEOUT_S = 3.0
_POLL_S = 0.001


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
        self._parent.send(Notice("connected", {}))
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
        sent = repr({})  # compared as text, since NaN differs from itself
        while not self._hung_up.is_set():
            record = backend.newest(tracker)
            if record and (seen := repr(record)) != sent:
                position_px = tracker.sample()
                if repr(backend.newest(tracker)) != seen:
                    continue  # the position may belong to the next record
                sent = seen
                self._parent.send(to_reading(backend, record, position_px, request.screen))
            time.sleep(_POLL_S)


if __name__ == "__main__":
    Host().run()
