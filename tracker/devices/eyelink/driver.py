"""SR Research's EyeLink trackers, through their own library, pylink."""

import contextlib
import os
import secrets
import time
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import import_module
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from tracker.acquisition.commands import Calibrate, Command
from tracker.devices.base import Driver, Output
from tracker.devices.eyelink.calibration import Calibration
from tracker.devices.eyelink.messages import Messages
from tracker.devices.eyelink.samples import LinkData
from tracker.errors import TrackerError, reason
from tracker.samples import Notice, Reading
from tracker.screen import Screen

_POLL_S = 0.001
_MESSAGE_GAP_S = 0.002  # the Host PC drops messages that come in a burst
_GIVE_UP_AFTER_S = 3.0
_NAME_CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class EyeLink(Driver):
    """pylink is not thread-safe, so `obey` only queues and `read` does the work."""

    advice = "check that the Host PC's software is running, the cable and the address"

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        self._host = _parse_host(where)
        self._pylink = _load_pylink()
        self._link: Any = None
        self._messages = Messages()
        self._requests: deque[Calibrate] = deque()
        self._calibration: Calibration | None = None
        self._notices: list[Notice] = []
        self._edf_names: list[str] = []
        self._next_edf_name = _new_edf_name()
        self._heard_s = self._sent_s = 0.0

    @classmethod
    def check_address(cls, where: str) -> None:
        _parse_host(where)

    def open(self) -> None:
        try:
            with _quiet(), _link_errors():
                self._link = self._pylink.EyeLink(self._host)
                self._begin_file()
        except (OSError, TrackerError):
            self.close()
            raise

    def read(self, timeout_s: float) -> Output:
        deadline_s = time.perf_counter() + timeout_s
        with _link_errors():
            while not (output := self._poll()) and time.perf_counter() < deadline_s:
                time.sleep(_POLL_S)
        return output

    def obey(self, command: Command) -> None:
        if isinstance(command, Calibrate):
            self._requests.append(command)
        else:
            self._messages.add(command)

    def finish(self, folder: Path | None) -> None:
        left, why = list(self._edf_names), "the transfer was cut short"
        try:
            with _quiet(), _link_errors():
                self._end_file()
        except OSError as error:
            why = reason(error)
        if folder is None:
            return
        for name in self._edf_names if self._link is not None else []:
            try:
                with _quiet(), _link_errors():
                    if self._link.receiveDataFile(name, str(folder.resolve() / name)) > 0:
                        left.remove(name)
            except OSError as error:
                why = reason(error)
        try:
            self._messages.write_areas(folder)
        finally:
            if left:
                raise TrackerError(
                    f"Could not fetch {' and '.join(left)} from the EyeLink Host PC ({why}); "
                    f"copy from there into {folder}."
                )

    def close(self) -> None:
        link, self._link, self._calibration = self._link, None, None
        if link is not None:
            with _quiet(), contextlib.suppress(RuntimeError):
                link.close()

    def _begin_file(self) -> None:
        link, name = self._link, self._next_edf_name
        link.setOfflineMode()
        if code := link.openDataFile(name):
            raise TrackerError(
                f"The EyeLink Host PC could not create {name} (code {code}); check its free space."
            )
        corners = f"0 0 {self.screen.width_px - 1} {self.screen.height_px - 1}"
        link.sendCommand(f"screen_pixel_coords = {corners}")
        link.sendMessage(f"DISPLAY_COORDS {corners}")
        self._record()
        # Only now, so that failed attempts do not litter the Host PC with empty files.
        self._edf_names.append(name)
        while self._next_edf_name in self._edf_names:
            self._next_edf_name = _new_edf_name()
        fields = {"version": link.getTrackerVersionString(), "edf": name}
        self._notices.append(Notice("device", {"fields": fields}))

    def _end_file(self) -> None:
        if self._link is None or not self._link.isConnected():
            self.close()
            self._link = self._pylink.EyeLink(self._host)
        if self._calibration:
            self._calibration.abort()
        while message := self._messages.next():
            self._link.sendMessage(message)
            time.sleep(_MESSAGE_GAP_S)
        self._link.stopRecording()
        self._link.setOfflineMode()
        # The Host PC would keep our targets for whichever experiment runs next.
        self._link.sendCommand("generate_default_targets = YES")
        self._link.closeDataFile()

    def _record(self) -> None:
        if code := self._link.startRecording(1, 1, 1, 1):
            raise ConnectionError(f"it would not start recording, code {code}")
        self._data = LinkData(self._pylink, self._link, self.screen)
        self._heard_s = time.perf_counter()

    def _poll(self) -> list[Reading | Notice]:
        if not self._link.isConnected():
            raise ConnectionError("the link to the Host PC is down")
        self._calibrate()
        output = self._data.take()
        now_s = time.perf_counter()
        # An operator who is adjusting the camera on the Host PC must not be thrown out.
        if output or self._calibration or self._link.getCurrentMode() & self._pylink.IN_SETUP_MODE:
            self._heard_s = now_s
        elif now_s - self._heard_s > _GIVE_UP_AFTER_S:
            raise ConnectionError("the Host PC has stopped recording")
        if now_s - self._sent_s >= _MESSAGE_GAP_S and (message := self._messages.next()):
            self._link.sendMessage(message)
            self._sent_s = now_s
        output += self._notices
        self._notices = []
        return output

    def _calibrate(self) -> None:
        if self._requests:
            points = self._requests.popleft().points
            if self._calibration:
                self._calibration.abort()
                self._resume()
            if points:
                self._calibration = Calibration(self._pylink, self._link, self.screen, points)
        elif self._calibration:
            self._notices += self._calibration.poll()
            if self._calibration.done:
                self._resume()

    def _resume(self) -> None:
        self._calibration = None
        self._link.setOfflineMode()
        self._record()


def _parse_host(where: str) -> str:
    """pylink has a default address and can broadcast, so it only ever gets an explicit one."""
    with contextlib.suppress(ValueError):
        if not (host := IPv4Address(where.rstrip("/"))).is_unspecified:
            return str(host)
    raise TrackerError(
        f"'eyelink://{where}' needs the Host PC's IP address, which is usually eyelink://100.1.1.1."
    )


def _load_pylink() -> Any:
    # For good, because what its C library prints may stay in a buffer until the process ends.
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    with _quiet(), contextlib.suppress(ImportError, OSError):
        if hasattr(pylink := import_module("pylink"), "EyeLink"):  # another package has the name
            return pylink
    raise TrackerError("EyeLink trackers need SR Research's pylink: pip install '.[eyelink]'.")


def _new_edf_name() -> str:
    """Six characters of the time, so that names sort and never recur, and two of chance."""
    seconds, base = int(datetime.now(UTC).timestamp()), len(_NAME_CHARACTERS)
    stamp = (_NAME_CHARACTERS[seconds // base**place % base] for place in range(5, -1, -1))
    return "".join([*stamp, *(secrets.choice(_NAME_CHARACTERS) for _ in range(2)), ".EDF"])


@contextlib.contextmanager
def _link_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise ConnectionError(reason(error)) from error


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
