"""Text files, with a limit on their size."""

import gzip
import json
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from tracker.errors import GazelabError, reason

THOUSANDS = r"^-?[1-9]\d{0,2},\d{3}$"
"""A number that has either a decimal comma or a comma between its thousands."""
LINE_LIMIT_MB = 4
_MB = 1_000_000
_UNCOUNTED_MB = 400
_OLD_MAC_LINES = re.compile(r"[^\r\n]*+\r++(?!\n)")


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """The bytes of a plain or `.gz` file."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise GazelabError(f"{path} cannot be read ({reason(error)}).") from error


def check_size(path: Path, limit_mb: int) -> None:
    """A `.gz` file counts as what it unpacks to, which is measured without being kept."""
    with opened(path) as file:
        file.seek(limit_mb * _MB)
        if file.read(1):
            raise _too_large(path, limit_mb)


def read_text(path: Path, limit_mb: int, errors: str = "strict", long_lines: bool = False) -> str:
    """UTF-8 or UTF-16 text, from a plain or `.gz` file. `errors` is as for `bytes.decode`."""
    data = bytearray()
    with opened(path) as file:
        if path.stat().st_size > limit_mb * _MB:
            raise _too_large(path, limit_mb)
        while block := file.read(LINE_LIMIT_MB * _MB):
            data += block
            if len(data) > limit_mb * _MB:
                raise _too_large(path, limit_mb)
            if len(data) == _UNCOUNTED_MB * _MB:
                check_size(path, limit_mb)
            unbroken = b"\n" not in block and b"\r" not in block
            if unbroken and len(block) == LINE_LIMIT_MB * _MB and not long_lines:
                raise GazelabError(
                    f"{path} has a line longer than the limit of {LINE_LIMIT_MB} MB; "
                    "check that it is the right file."
                )
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise GazelabError(
            f"Line {line} of {path} is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)."
        ) from error
    return re.sub(r"\r\n?", "\n", text) if _OLD_MAC_LINES.match(text) else text


def folded(text: str) -> str:
    """For comparing what people typed: without padding or case, and with accents spelled alike."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _too_large(path: Path, limit_mb: int) -> GazelabError:
    return GazelabError(
        f"{path} is larger than the limit of {limit_mb:,} MB; "
        "check that it is the right file, or split it."
    )
