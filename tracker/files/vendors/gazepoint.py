"""Tables of Open Gaze records: Gazepoint Analysis's CSV exports, and PyGaze's TSV logs."""

import re
from pathlib import Path

import polars as pl

from tracker.errors import GazelabError
from tracker.files.table import plain_name, read_table, repeated
from tracker.files.vendors.contents import Contents, left_out
from tracker.files.vendors.records import interpret_records
from tracker.screen import Screen


def read(path: Path, screen: Screen) -> Contents:
    table = read_table(path, ["TIME", "BPOGX", "BPOGY", "BPOGV"])
    headers = table.cells.columns
    # Gazepoint's own names are matched loosely; an AOI's or a lab's column keeps its name.
    names = [
        plain_name(name).upper() if re.fullmatch(r"(?i)\w+|TIMETICK.*|MEDIA.\w+", name) else name
        for name in headers
    ]
    if twice := repeated(names):
        raise GazelabError(f"{path} has two columns named {twice}; rename one.")
    records = table.cells.select(pl.all().str.strip_chars().replace("", None))
    records.columns = names
    tick_hz = re.search(r"(?i)TIMETICK\s*\(f=(\d+)\)", " ".join(headers))
    contents, malformed = interpret_records(
        path, records, screen, float(tick_hz[1]) if tick_hz else None
    )
    contents.notes += left_out("row", [table.rows[index] for index in malformed])
    return contents
