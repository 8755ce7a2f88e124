"""SR Research's EyeLink trackers, through their own library, pylink."""

import contextlib
import secrets
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from tracker.acquisition.commands import Command, PageStart
from tracker.devices.base import Answer, Output
from tracker.devices.eyelink.calibration import Calibration, host_targets
from tracker.devices.eyelink.host import compare_display, examine_offline, pixel_corners
from tracker.devices.eyelink.library import load_pylink, quiet
from tracker.devices.eyelink.messages import Messages
from tracker.devices.eyelink.samples import LinkData
from tracker.devices.vendor_library import PolledDriver, Steps, complete, library_errors, until
from tracker.errors import TrackerError, reason
from tracker.samples import Notice
from tracker.screen import Point, Screen

_MESSAGE_GAP_S = 0.002  # the Host PC drops messages that come in a burst
# SR Research's examples make these two pauses, so that the file gets the last events.
_BEFORE_STOPPING_S = 0.1
_BEFORE_CLOSING_S = 0.5
_GIVE_UP_AFTER_S = 3.0
_NAME_CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_STOPPED = (
    "Recording was stopped on the EyeLink Host PC. To go on, press Record there, or calibrate "
    "again from gazelab."
)
_UNSEEN_TARGETS = (
    "The participant cannot see the targets of a calibration or validation that is started on the "
    "Host PC. Press Escape there, and calibrate from gazelab."
)


class EyeLink(PolledDriver):
    advice = "check that the Host PC's software is running, the cable and the address"

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        self._host = _parse_host(where)
        self._pylink = load_pylink()
        self._link: Any = None
        self._messages = Messages()
        self._edf_names: list[str] = []
        self._next_edf_name = _new_edf_name()
        self._setup: dict[str, Any] = {}
        self._stopped_in: int | None = None
        """The Host PC's mode, for as long as its operator has stopped the recording."""
        self._page_began = False
        self._heard_s = self._sent_s = 0.0

    @classmethod
    def check_address(cls, where: str) -> None:
        _parse_host(where)

    def open(self) -> None:
        try:
            with quiet(), library_errors():
                self._link = self._pylink.EyeLink(self._host)
                self._begin_file()
        except (OSError, TrackerError):
            self.close()
            raise

    def obey(self, command: Command) -> None:
        super().obey(command)
        self._messages.add(command)
        if isinstance(command, PageStart) and self._stopped_in is not None:
            self._page_began = True

    def examine(self) -> Iterable[Answer]:
        link = self._link
        with library_errors():
            version = link.getTrackerVersionString()
            yield Answer("The Host PC says what it is", bool(version), version)
            complete(until(lambda: self._data.take() and self._data.setup, _GIVE_UP_AFTER_S))
            setup = self._data.setup
            yield Answer(
                "The link says how the pupil is measured",
                not setup["pupil_measure"].startswith("unknown") if setup else None,
                ", ".join(f"{name} {value}" for name, value in setup.items()),
            )
            recording = bool(link.getCurrentMode() & self._pylink.IN_RECORD_MODE)
            yield Answer("The Host PC says that it is recording", recording)
            yield Answer("It takes messages", not link.sendMessage("0 gazelab doctor"))
            self._stop_recording()
            answers = list(examine_offline(self._pylink, link, self.screen))
            self._record()
            yield from answers

    def finish(self, folder: Path | None) -> None:
        left, why = list(self._edf_names), "the transfer was cut short"
        try:
            with quiet(), library_errors():
                self._end_file()
        except OSError as error:
            why = reason(error)
        if folder is None:
            return
        try:
            self._messages.write_areas(folder)
        finally:
            for name in self._edf_names if self._link is not None else []:
                try:
                    self._fetch(name, folder.resolve() / name)
                    left.remove(name)
                except OSError as error:
                    why = reason(error)
        if left:
            raise TrackerError(
                f"Could not fetch {' and '.join(left)} from the EyeLink Host PC ({why}); "
                f"copy from there into {folder}."
            )

    def close(self) -> None:
        super().close()
        link, self._link = self._link, None
        if link is not None:
            with quiet(), contextlib.suppress(RuntimeError):
                link.close()

    def _begin_file(self) -> None:
        link, name = self._link, self._next_edf_name
        link.setOfflineMode()
        if code := link.openDataFile(name):
            raise TrackerError(
                f"The EyeLink Host PC could not create {name} (code {code}); check its free space."
            )
        corners = pixel_corners(self.screen)
        if code := link.sendCommand(f"screen_pixel_coords = {corners}"):
            raise ConnectionError(f"it refused the screen's size, code {code}")
        link.sendMessage(f"DISPLAY_COORDS {corners}")
        display = compare_display(link, self.screen)
        self._record()
        # Only now, so that failed attempts do not litter the Host PC with empty files.
        self._edf_names.append(name)
        while self._next_edf_name in self._edf_names:
            self._next_edf_name = _new_edf_name()
        fields = {"version": link.getTrackerVersionString(), "edf": name, "display": display.found}
        self._notices.append(Notice("device", {"fields": fields}))
        if display.holds is False and len(self._edf_names) == 1:
            self._warn(
                f"The EyeLink's own degrees, and its gaze in remote mode, may be wrong: "
                f"{display.found}. Correct Screen Settings on the Host PC, or the rig's sizes."
            )

    def _end_file(self) -> None:
        if self._link is None or not self._link.isConnected():
            self.close()
            self._link = self._pylink.EyeLink(self._host)
        if self._calibration:
            self._calibration = None
            complete(Calibration(self._pylink, self._link, self.screen).end(accept=False))
        while self._messages.send_next(self._link.sendMessage):
            time.sleep(_MESSAGE_GAP_S)
        self._stop_recording()
        # The Host PC would keep our targets for whichever experiment runs next.
        self._link.sendCommand("generate_default_targets = YES")
        time.sleep(_BEFORE_CLOSING_S)
        self._link.closeDataFile()

    def _fetch(self, name: str, path: Path) -> None:
        try:
            with quiet(), library_errors():
                size = self._link.receiveDataFile(name, str(path))
            if size <= 0 or path.stat().st_size < size:
                raise OSError("the transfer was cut short")
        except OSError:
            path.unlink(missing_ok=True)  # half a file must not pass for the whole
            raise

    def _record(self) -> None:
        self._link.setOfflineMode()
        if code := self._link.startRecording(1, 1, 1, 1):
            raise ConnectionError(f"it would not start recording, code {code}")
        self._data = LinkData(self._pylink, self._link, self.screen)
        self._heard_s = time.perf_counter()
        self._stopped_in, self._page_began = None, False

    def _stop_recording(self) -> None:
        if self._link.getCurrentMode() & self._pylink.IN_RECORD_MODE:
            time.sleep(_BEFORE_STOPPING_S)
            self._link.stopRecording()
        self._link.setOfflineMode()

    def _poll(self) -> Output:
        output = self._data.take()
        now_s = time.perf_counter()
        if output:
            self._heard_s = now_s
            self._note_setup()
        elif not self._link.isConnected():
            raise ConnectionError("the link to the Host PC is down")
        elif not self._calibration:
            self._watch_host(now_s)
        if now_s - self._sent_s >= _MESSAGE_GAP_S:
            with contextlib.suppress(RuntimeError):  # the next poll finds the link down
                if self._messages.send_next(self._link.sendMessage):
                    self._sent_s = now_s
        return output

    def _note_setup(self) -> None:
        """The operator can change these on the Host PC whenever it is not recording."""
        setup, before = self._data.setup, self._setup
        if setup and setup != before:
            self._setup = setup
            self._notices.append(Notice("device", {"fields": setup}))
            if changes := [
                f"{name} from {old} to {setup[name]}"
                for name, old in before.items()
                if setup[name] != old
            ]:
                self._warn(f"The EyeLink changed in this recording: {'; '.join(changes)}.")

    def _watch_host(self, now_s: float) -> None:
        """As in SR Research's examples, a recording that was stopped waits for the next trial."""
        pylink, link = self._pylink, self._link
        mode, before = link.getCurrentMode(), self._stopped_in
        if mode & pylink.IN_DISCONNECT_MODE:
            raise ConnectionError("the link to the Host PC is down")
        if mode & pylink.IN_RECORD_MODE and not mode & pylink.IN_USER_MENU:
            if before is not None:  # the Host PC's own Record button sends nothing over the link
                self._record()
            elif now_s - self._heard_s > _GIVE_UP_AFTER_S:
                raise ConnectionError("the Host PC records, but sends nothing")
            return
        self._stopped_in = mode
        if before is None:
            self._warn(_STOPPED)
        if mode & pylink.IN_TARGET_MODE and not (before or 0) & pylink.IN_TARGET_MODE:
            self._warn(_UNSEEN_TARGETS)
        if mode & pylink.IN_USER_MENU and link.userMenuSelection():
            link.setOfflineMode()  # the Abort menu stays up until this computer acts on it
        elif self._page_began:
            self._page_began = False
            if mode & pylink.IN_IDLE_MODE:  # an operator who is at the camera is not thrown out
                self._record()

    def _calibrate(self, points: Sequence[Point], cancelled: Callable[[], bool]) -> Steps[None]:
        self._stop_recording()
        calibration = Calibration(self._pylink, self._link, self.screen)
        done = yield from calibration.run(host_targets(points, self._data.remote), cancelled)
        self._record()
        if not cancelled():
            yield done


def _parse_host(where: str) -> str:
    """pylink has a default address and can broadcast, so it only ever gets an explicit one."""
    with contextlib.suppress(ValueError):
        if not (host := IPv4Address(where.rstrip("/"))).is_unspecified:
            return str(host)
    raise TrackerError(
        f"'eyelink://{where}' needs the Host PC's IP address, which is usually eyelink://100.1.1.1."
    )


def _new_edf_name() -> str:
    """Six characters of the time, so that names sort and never recur, and two of chance."""
    seconds, base = int(datetime.now(UTC).timestamp()), len(_NAME_CHARACTERS)
    stamp = (_NAME_CHARACTERS[seconds // base**place % base] for place in range(5, -1, -1))
    return "".join([*stamp, *(secrets.choice(_NAME_CHARACTERS) for _ in range(2)), ".EDF"])
