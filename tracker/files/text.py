"""Text files, with a limit on their size."""

import gzip
import json
import zlib
from pathlib import Path

from tracker.errors import GazelabError, reason


def read_text(path: Path, limit_mb: int, errors: str = "strict") -> str:
    """UTF-8 or UTF-16 text, from a plain or `.gz` file. `errors` is as for `bytes.decode`."""
    limit = limit_mb * 1_000_000
    too_large = GazelabError(f"{path} is larger than the limit of {limit_mb:,} MB; split it.")
    try:
        if path.stat().st_size > limit:
            raise too_large
        data = bytearray()
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while block := file.read(1 << 22):
                data += block
                if len(data) > limit:
                    raise too_large
        return data.decode(json.detect_encoding(data), errors)
    except (OSError, EOFError, zlib.error) as error:
        raise GazelabError(f"{path} cannot be read ({reason(error)}).") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise GazelabError(f"Line {line} of {path} is not UTF-8 text; save it as UTF-8.") from error
