"""Which pictures a deletion can be about: those in an index, and those still only in its logs."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import polars as pl

from experiment.infolog.index.adding import FOLDERS
from experiment.infolog.index.store import Store
from experiment.infolog.log import Log, is_log

Times = dict[Path, datetime | None]


def known_pictures(store: Store | None, more_logs: Iterable[Log] = ()) -> Times:
    rows = pl.DataFrame(store.read(["path", "taken"])).rows() if store else []
    times: Times = {Path(path): taken for path, taken in rows}
    folders = {path.parent for path in times} | set(
        map(Path, store.recall(FOLDERS) if store else ())
    )
    for log in [*map(Log, filter(is_log, folders)), *more_logs]:
        times |= {log.picture(name): log.taken(name) for name in {*log.names(), *log.leftovers()}}
    return times


def between(times: Times, start: datetime | None, end: datetime | None) -> list[Path]:
    start, end = start or datetime.min, end or datetime.max
    return sorted(path for path, taken in times.items() if taken and start <= taken <= end)


def look_alikes(items: pl.DataFrame, paths: Iterable[Path]) -> list[str]:
    """The other pictures that are near-identical to these."""
    chosen = pl.col("path").is_in(list(map(str, paths)))
    return items.filter(chosen.any().over("group") & ~chosen)["path"].to_list()
