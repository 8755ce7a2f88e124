"""Takes pictures out of an index and out of their log, for good."""

from collections.abc import Collection
from pathlib import Path

from experiment.infolog.index.store import Store, fingerprint, key_of
from experiment.infolog.log import Log, is_log

LEFT_OUT = "left_out"


def mark_of(path: Path, digest: str, in_log: bool) -> str:
    """Knows a deleted picture again after a move. A log may hold the same pixels at other times."""
    return fingerprint(f"{digest} {path.name if in_log else ''}".encode())


def delete(store: Store, paths: Collection[Path]) -> None:
    """A file outside a log is someone's original. It stays, and `add` leaves it out from now on."""
    keys = {key_of(path): path for path in paths}
    with store.writing():
        left_out = store.recall(LEFT_OUT)
        for row in store.read(["key", "digest", "in_log"]).to_pylist():
            if (path := keys.get(row["key"])) and not (row["in_log"] and is_log(path.parent)):
                left_out[mark_of(path, row["digest"], row["in_log"])] = ""
        store.note(LEFT_OUT, left_out)
        store.promise_purge(keys)
        delete_from_logs(paths)
        store.purge(keys)


def delete_from_logs(paths: Collection[Path]) -> None:
    for log, path in screenshots(paths):
        log.delete(path.stem)


def screenshots(paths: Collection[Path]) -> list[tuple[Log, Path]]:
    """Those that the logger made, each with its log."""
    logs = {folder: Log(folder) for folder in {path.parent for path in paths} if is_log(folder)}
    return [(log, path) for path in paths if (log := logs.get(path.parent)) and log.holds(path)]
