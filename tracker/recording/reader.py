"""Reads a recording, whether it was closed, cut short, damaged or is still being written."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker import recording
from tracker.errors import GazelabError, reason
from tracker.files.text import check_size
from tracker.recording.lines import JSON_LIMIT_MB, LOST, Event, Lines
from tracker.recording.seal import Seal
from tracker.samples import BY_DEVICE_CLOCK, SAMPLE_TYPES, Sample
from tracker.screen import Screen

Samples = NDArray[np.void]
GAZE_LIMIT_MB = 20_000
_ALIGN_BLOCK_S = 10.0
_LINE_WITH_ZEROS = re.compile(rb"^[^\n\0]*\0.*\n", re.MULTILINE)


class UnreadableError(GazelabError):
    """A file of ours is missing or damaged."""


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A JSON file of ours, unless it is damaged or a newer gazelab wrote it."""
    if path.exists():
        check_size(path, JSON_LIMIT_MB)
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        too_new = content["format"] > newest
    except OSError as error:
        raise UnreadableError(f"{path} cannot be read ({reason(error)}).") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UnreadableError(f"{path} is damaged, or was not written by gazelab.") from error
    if too_new:
        raise GazelabError(f"{path} was written by a newer gazelab; upgrade to open it.")
    return content


def read_header(path: Path, newest: int, seal: Seal) -> dict[str, Any]:
    """The seal's copy stands in for one that is missing or altered."""
    copy = seal.copy(path)
    if copy is None or copy["format"] > newest:
        return read_versioned(path, newest)
    return copy


def whole_lines(path: Path, limit_mb: int = GAZE_LIMIT_MB) -> bytes:
    """A growing file, without the unfinished line that a crash can leave at its end."""
    if not path.exists():
        return b""
    check_size(path, limit_mb)
    data = path.read_bytes()
    return data[: data.rfind(b"\n") + 1]


def read_entries(path: Path) -> list[Event]:
    """The lines that can be read."""
    return [event for event in Lines(path).new() if event["kind"] != LOST]


def row_type(sample_types: Mapping[str, str]) -> np.dtype[np.void]:
    return np.dtype([(name, "<" + kind) for name, kind in sample_types.items()])


class Rows(NamedTuple):
    """A stretch of the samples' file."""

    samples: Samples
    """Those that are sound."""
    sound: NDArray[np.bool_]
    """For each row that there is, or that the seal says there was."""

    def lost_spans_s(self) -> list[tuple[float, float]]:
        """The times of the sound samples before and after each run of damaged rows."""
        if self.sound.all():
            return []
        t_s = np.concatenate([[-np.inf], self.samples["t_s"], [np.inf]])
        places = np.unique(np.cumsum(self.sound)[~self.sound])
        return list(zip(t_s[places].tolist(), t_s[places + 1].tolist(), strict=True))


class Recording:
    def __init__(
        self, folder: Path, seal: Seal | None = None, header: dict[str, Any] | None = None
    ) -> None:
        """A session gives its own `seal`, and a `header` in place of one that cannot be read."""
        self.folder = folder
        self._seal = seal or Seal(folder)
        path = folder / recording.HEADER
        self.header = header or read_header(path, recording.FORMAT, self._seal)
        try:
            self.screen = Screen(**self.header["screen"])
            self.row_type = row_type(self.header["sample_types"])
            _with_all_fields(np.empty(0, self.row_type))
        except (KeyError, TypeError, ValueError, AttributeError, GazelabError) as error:
            raise UnreadableError(f"{path} is damaged.") from error

    @cached_property
    def notices(self) -> list[Event]:
        return read_entries(self.folder / recording.NOTICES)

    def samples(self, *, hindsight: bool = False) -> Samples:
        """One row per sound sample, with the fields of `Sample`.

        Times are those that the experiment saw live. With `hindsight` they are aligned using
        later samples too, which also puts right a backlog at the start of a connection.
        """
        return self.rows(hindsight=hindsight).samples

    def rows(self, first: int = 0, *, hindsight: bool = False) -> Rows:
        """From row `first` on. A sealed file is no longer growing, so it is always read whole."""
        path, size = self.folder / recording.SAMPLES, self.row_type.itemsize
        sealed, data = self._seal.of(path), np.empty(0, np.uint8)
        if path.is_file():
            check_size(path, GAZE_LIMIT_MB)
            data = np.fromfile(path, np.uint8, offset=0 if sealed else first * size)
        samples = data[: len(data) // size * size].view(self.row_type)
        if sealed:
            sound = np.ones(sealed.size // size, bool)
            for start, end in sealed.spoilt(data.data):
                sound[start // size : -(-end // size)] = False
        else:
            if len(samples) and not samples["arrival_s"][-1]:  # zeros, as a power cut leaves
                samples = samples[: len(np.trim_zeros(samples["arrival_s"], "b"))]
            sound = _plausible(samples)
        if len(sound) != len(samples) or not sound.all():
            samples = samples[np.flatnonzero(sound)]
        samples = _with_all_fields(samples)
        if hindsight:
            for run in np.split(samples, np.flatnonzero(np.diff(samples["clock_run"])) + 1):
                _realign(run)
            samples["t_s"] = np.maximum.accumulate(samples["t_s"])
        return Rows(samples, sound)

    def device_files(self) -> list[Path]:
        return sorted(self.folder.glob("device-*.csv"), key=lambda path: (len(path.name), path))

    def device_fields(self) -> Iterator[bytes]:
        """CSV texts of all that the device sent, less any damaged lines.

        Their `sample` column is the row of the samples' file.
        """
        for path in self.device_files():
            text = whole_lines(path)
            header = text[: text.find(b"\n") + 1]
            if (sealed := self._seal.of(path)) and (spoilt := sealed.spoilt(text)):
                blanked = bytearray(text)
                for start, end in spoilt:
                    blanked[start:end] = bytes(len(blanked[start:end]))
                text = bytes(blanked) + b"\0\n"
            if b"\0" in text:
                text = _LINE_WITH_ZEROS.sub(b"", text)
            if header.startswith(b"sample,") and text.startswith(header):
                yield text


def _with_all_fields(samples: Samples) -> Samples:
    """Recordings of format 1 have fewer fields than a `Sample`."""
    stored = list(samples.dtype.names or ())
    if set(stored) >= SAMPLE_TYPES.keys():
        return samples
    full = np.empty(len(samples), row_type(SAMPLE_TYPES))
    full[stored] = samples
    for name in SAMPLE_TYPES.keys() - stored:
        full[name] = Sample._field_defaults[name]
    return full


def _plausible(samples: Samples) -> NDArray[np.bool_]:
    """With no checksum: a real row's times are in order, and it was taken about when it came."""
    t_s, arrival_s = samples["t_s"], samples["arrival_s"]
    with np.errstate(all="ignore"):
        sound: NDArray[np.bool_] = (arrival_s > 1e-3) & (t_s != 0)
        sound &= (t_s < arrival_s + 1) & (t_s > arrival_s - 86_400) & (arrival_s < 1e10)
    kept = np.flatnonzero(sound)
    times_s = t_s[kept]
    in_order = times_s <= np.append(times_s[1:], np.inf)
    kept, times_s = kept[in_order], times_s[in_order]
    sound[:] = False
    sound[kept[times_s == np.maximum.accumulate(times_s)]] = True
    return sound


def _realign(run: Samples) -> None:
    """Interpolate the offset between the quickest samples of each stretch."""
    device_s = run["device_s"]
    if not len(run) or run["timed_by"][0] != BY_DEVICE_CLOCK or np.isnan(device_s).any():
        return
    offset_s = run["arrival_s"] - device_s
    blocks = int(np.clip((device_s[-1] - device_s[0]) // _ALIGN_BLOCK_S, 1, len(run)))
    quickest = [b[offset_s[b].argmin()] for b in np.array_split(np.arange(len(run)), blocks)]
    run["t_s"] = device_s + np.interp(device_s, device_s[quickest], offset_s[quickest])
