"""Any tracker that publishes gaze as a Lab Streaming Layer stream."""

import contextlib
from itertools import cycle
from math import nan
from typing import Any
from urllib.parse import unquote

from tracker.devices.base import Driver, Output
from tracker.devices.lsl.channels import (
    Channel,
    Stream,
    check_options,
    map_channels,
    repeat_detector,
)
from tracker.devices.lsl.clock import Correction, lsl_ahead_s
from tracker.devices.lsl.library import load_pylsl
from tracker.errors import TrackerError, reason
from tracker.samples import Notice, Reading
from tracker.screen import Screen

# Most streams answer at once, but liblsl may ask its KnownPeers only after half a second.
_FIRST_SEARCHES_S = (0.7, 2.0)
_LATER_SEARCHES_S = (*[0.1] * 14, 0.7)
_ANSWER_TIMEOUT_S = 2.0
_MAX_BATCH = 1000


def split_address(where: str) -> tuple[str, dict[str, str]]:
    """The stream's name, as written, and the options. A name may hold a question mark."""
    name, mark, query = where.rpartition("?")
    if not mark or "=" not in query:
        return where, {}
    pairs = (option.partition("=") for option in query.split("&") if option)
    return name, {key: unquote(value) for key, _, value in pairs}


def describe(info: Any) -> Stream:
    channels = []
    node = info.desc().child("channels").child("channel")
    for _ in range(info.channel_count()):  # a node past the last has empty values
        channels.append(Channel(*(node.child_value(tag).strip() for tag in Channel._fields)))
        node = node.next_sibling("channel")
    return Stream(info.name(), info.type(), info.source_id(), channels)


class LslStream(Driver):
    advice = "start the tracker's LSL app, and check the name and the firewall"
    reopens_when_silent = True

    def __init__(self, where: str, screen: Screen) -> None:
        super().__init__(where, screen)
        self._name, self._options = split_address(where)
        self._host = self._options.pop("host", None)
        check_options(self._options)
        self._lsl = load_pylsl()
        self._inlet: Any = None
        self._later_searches_s = cycle(_LATER_SEARCHES_S)
        self._correction = Correction()
        self._was_open = False

    @classmethod
    def check_address(cls, where: str) -> None:
        name, options = split_address(where)
        if not name:
            raise TrackerError("'lsl://' needs the name of a stream, as in lsl://Gaze.")
        check_options({key: value for key, value in options.items() if key != "host"})

    def open(self) -> None:
        found = self._find()
        if found.channel_format() == self._lsl.cf_string:
            raise TrackerError(f"The LSL stream '{found.name()}' holds text, and not gaze.")
        try:
            # LSL's own recovery needs a source ID, and would hide the outage and a new layout.
            inlet = self._lsl.StreamInlet(found, recover=False)
            info = inlet.info(_ANSWER_TIMEOUT_S)
            stream = describe(info)
            self._to_reading = map_channels(stream, self.screen, self._options)
            self._correction = Correction(self._correction.estimate_s)
            # The first estimate takes over half a second, too long after an outage.
            self._refresh_correction(inlet, 0.0 if self._was_open else _ANSWER_TIMEOUT_S)
            inlet.open_stream(_ANSWER_TIMEOUT_S)
        except RuntimeError as error:
            raise ConnectionError(f"its LSL stream does not open: {reason(error)}") from error
        self._is_repeat = repeat_detector(stream)
        self._ahead_s = lsl_ahead_s(self._lsl)
        self._notices = [Notice("device", {"reply": "LSL", "fields": {"info": info.as_xml()}})]
        # After an outage, a stream of the same name from the next room is not our tracker.
        self._inlet, self._host, self._was_open = inlet, found.hostname(), True

    def read(self, timeout_s: float) -> Output:
        samples = self._pull(timeout_s)
        self._refresh_correction(self._inlet, 0.0)
        now_s = self._lsl.local_clock()
        output: list[Reading | Notice] = [*self._notices]
        self._notices.clear()
        for values, stamp_s in samples:
            if not self._is_repeat(values):
                reading = self._to_reading(values, self._correction.to_local(stamp_s, now_s))
                fields = {"lsl_stamp_s": str(stamp_s), **reading.fields}
                host_s = reading.device_s - self._ahead_s if self._correction.is_true else nan
                output.append(reading._replace(fields=fields, host_s=host_s))
        return output

    def close(self) -> None:
        self._inlet = None  # pylsl destroys an inlet with its last reference

    def _find(self) -> Any:
        # Names are compared here, since LSL's queries cannot hold every name.
        names = (self._name, unquote(self._name))
        for wait_s in [next(self._later_searches_s)] if self._was_open else _FIRST_SEARCHES_S:
            seen = self._lsl.resolve_streams(wait_s)
            found = [
                info
                for info in seen
                if info.name() in names and self._host in (None, info.hostname())
            ]
            if len(found) > 1:
                raise TrackerError(
                    f"More than one LSL stream has that name ({_listing(found)}); "
                    "stop or rename the others, or choose a computer with the option host=NAME."
                )
            if found:
                self._later_searches_s = cycle(_LATER_SEARCHES_S)
                return found[0]
        raise ConnectionError(
            f"the only LSL streams are {_listing(seen)}" if seen else "no LSL stream was seen"
        )

    def _pull(self, timeout_s: float) -> list[tuple[list[float], float]]:
        samples: list[tuple[list[float], float]] = []
        try:
            while len(samples) < _MAX_BATCH:
                values, stamp_s = self._inlet.pull_sample(0.0 if samples else timeout_s)
                if values is None:
                    break
                samples.append((values, stamp_s))
        except RuntimeError as error:
            if not samples:  # otherwise the next read reports it
                raise ConnectionError("the LSL stream has gone") from error
        return samples

    def _refresh_correction(self, inlet: Any, timeout_s: float) -> None:
        with contextlib.suppress(RuntimeError):  # there is no estimate yet
            self._correction.estimate_s = inlet.time_correction(timeout_s)


def _listing(infos: list[Any]) -> str:
    return ", ".join(sorted(f"{info.name()!r} on {info.hostname()}" for info in infos))
