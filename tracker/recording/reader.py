"""Reads a recording, whether it was closed, cut short, or is still being written."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracker import recording
from tracker.errors import GazelabError, reason
from tracker.files.text import check_size
from tracker.screen import Screen

Samples = NDArray[np.void]
JSON_LIMIT_MB = 500
GAZE_LIMIT_MB = 20_000
_ALIGN_BLOCK_S = 10.0


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A JSON file of ours, unless it is damaged or a newer gazelab wrote it."""
    check_size(path, JSON_LIMIT_MB)
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        too_new = content["format"] > newest
    except OSError as error:
        raise GazelabError(f"{path} cannot be read ({reason(error)}).") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise GazelabError(f"{path} is damaged, or was not written by gazelab.") from error
    if too_new:
        raise GazelabError(f"{path} was written by a newer gazelab; upgrade to open it.")
    return content


def whole_lines(path: Path, limit_mb: int = GAZE_LIMIT_MB) -> bytes:
    """A growing file, without the unfinished line that a crash can leave at its end."""
    if not path.exists():
        return b""
    check_size(path, limit_mb)
    data = path.read_bytes()
    return data[: data.rfind(b"\n") + 1]


def read_entries(path: Path) -> list[dict[str, Any]]:
    entries = []
    for number, line in enumerate(whole_lines(path, JSON_LIMIT_MB).splitlines(), 1):
        try:
            entries.append({**json.loads(line)})
        except (ValueError, TypeError, RecursionError) as error:
            raise GazelabError(f"Line {number} of {path} is damaged.") from error
    return entries


class Recording:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.header = read_versioned(folder / recording.HEADER, recording.FORMAT)
        self.screen = Screen(**self.header["screen"])

    @cached_property
    def notices(self) -> list[dict[str, Any]]:
        return read_entries(self.folder / recording.NOTICES)

    def samples(self, *, hindsight: bool = False) -> Samples:
        """One row per sample, with the fields of `Sample`.

        Times are those that the experiment saw live. With `hindsight` they are aligned using
        later samples too, which also puts right a backlog at the start of a connection.
        """
        path = self.folder / recording.SAMPLES
        row = np.dtype([(name, "<" + kind) for name, kind in self.header["sample_types"].items()])
        if not path.exists():
            return np.empty(0, row)
        check_size(path, GAZE_LIMIT_MB)
        samples = np.fromfile(path, row, count=path.stat().st_size // row.itemsize)
        # After a power cut, a file can end in blocks of zeros.
        if len(samples) and not samples["arrival_s"][-1]:
            samples = samples[: len(np.trim_zeros(samples["arrival_s"], "b"))]
        if hindsight:
            for run in np.split(samples, np.flatnonzero(np.diff(samples["clock_run"])) + 1):
                _realign(run)
            samples["t_s"] = np.maximum.accumulate(samples["t_s"])
        return samples

    def device_fields(self) -> Iterator[bytes]:
        """CSV texts of all that the device sent. Their `sample` column is the row of `samples`."""
        for path in self.folder.glob("device-*.csv"):
            if text := whole_lines(path):
                yield text


def _realign(run: Samples) -> None:
    """Interpolate the offset between the quickest samples of each stretch."""
    device_s = run["device_s"]
    if not len(run) or np.isnan(device_s).any():
        return
    offset_s = run["arrival_s"] - device_s
    blocks = int(np.clip((device_s[-1] - device_s[0]) // _ALIGN_BLOCK_S, 1, len(run)))
    quickest = [b[offset_s[b].argmin()] for b in np.array_split(np.arange(len(run)), blocks)]
    run["t_s"] = device_s + np.interp(device_s, device_s[quickest], offset_s[quickest])
