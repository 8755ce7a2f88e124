"""Other programs' recordings. Each format has one module, whose `read` gives `Contents`."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from tracker.errors import GazelabError
from tracker.files.text import opened
from tracker.files.vendors import asc, doctor_report, gazepoint, opengaze_stream, xdf
from tracker.files.vendors.contents import Contents
from tracker.screen import Screen

Reader = Callable[[Path, Screen], Contents]
"""The screen is used for gaze in screen fractions, unless the file states its own."""

_HEAD_BYTES = 200_000
_SIGNS: list[tuple[str, Reader]] = [
    (r"\AXDF:", xdf.read),
    (rf'"kind": *"{doctor_report.KIND}"', doctor_report.read),
    (r"^(\*\* (CONVERTED FROM|TYPE: EDF)|(MSG|START)[ \t]+\d)", asc.read),
    (r"<(REC|ACK|CAL) [A-Z_]+=\"", opengaze_stream.read),
    # An imported `samples` table has Gazepoint's columns too, after its own.
    (r"(?i)^(?!.*\bx_px\b).*\b[BFLR]POGX\b", gazepoint.read),
]


def reader_for(path: Path) -> Reader | None:
    """Chosen by the file's content. None if it is of no known kind."""
    with opened(path) as file:
        head = file.read(_HEAD_BYTES)
    text = head.decode(json.detect_encoding(head), "replace").replace("\r", "\n")
    for sign, reader in _SIGNS:
        if re.search(sign, text, re.MULTILINE) and not head.startswith(b"SR_RESEARCH"):
            return reader
    if head.startswith(b"SR_RESEARCH") or path.suffix.lower() == ".edf":
        raise GazelabError(
            f"{path} is an EDF file, which only SR Research's software reads; "
            "convert it with their edf2asc, and use the .asc file."
        )
    return None


def read_vendor_file(path: Path, screen: Screen) -> Contents:
    reader = reader_for(path) or (gazepoint.read if path.suffix.lower() == ".xlsx" else None)
    if reader is None:
        raise GazelabError(
            f"{path} is of no known kind; name an EyeLink ASC file, a Gazepoint CSV file, "
            "a PyGaze TSV log, an Open Gaze stream or an XDF file."
        )
    return reader(path, screen)
