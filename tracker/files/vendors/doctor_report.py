"""The seconds of gaze in a report of `gazelab doctor`."""

from pathlib import Path

import polars as pl

from tracker.errors import GazelabError
from tracker.files.vendors import opengaze_stream
from tracker.files.vendors.contents import Contents, from_readings
from tracker.recording.reader import read_versioned
from tracker.samples import Reading
from tracker.screen import Screen

FORMAT = 1
KIND = "gazelab doctor report"
_UNTIMED_HZ = 60


def read(path: Path, screen: Screen) -> Contents:
    """Open Gaze traffic is decoded afresh, so that a mended driver can be tried on it."""
    report = read_versioned(path, FORMAT)
    try:
        traffic = "\n".join(report["traffic"])
        if "<REC " in traffic:
            return opengaze_stream.decode(path, traffic, screen)
        readings = [
            Reading(**{"device_s": index / _UNTIMED_HZ} | row)
            for index, row in enumerate(report["readings"])
        ]
        samples = from_readings(readings, screen)
        fields = pl.DataFrame(
            [{"sample": str(index), **reading.fields} for index, reading in enumerate(readings)],
            infer_schema_length=None,
        )
        kind = str(report["tracker"])
    except (KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise GazelabError(f"{path} is damaged; make it again with gazelab doctor.") from error
    if not readings:
        raise GazelabError(f"{path} holds no gaze, since the tracker sent none.")
    return Contents(kind, samples, fields, {}, [])
