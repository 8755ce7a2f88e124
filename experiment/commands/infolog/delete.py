"""`gazelab infolog delete`: removes screenshots with their text, vectors and gaze, for good."""

from argparse import Namespace
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import polars as pl

from experiment.infolog.index.adding import FOLDERS
from experiment.infolog.index.deleting import delete, delete_from_logs, screenshots
from experiment.infolog.index.store import Store
from experiment.infolog.log import Log, is_log
from tracker import GazelabError

Times = dict[Path, datetime | None]
_LISTED = 10


def main(args: Namespace) -> None:
    if bool(args.pictures) == bool(args.start or args.end):
        raise GazelabError("Name either pictures, or a time with --from and --to.")
    if args.start and args.end and args.start > args.end:
        raise GazelabError("--from is after --to; swap them.")
    if not (args.index or args.log):
        raise GazelabError("Name the --index, or the --log if it has none.")
    store = Store(args.index) if args.index else None
    rows = pl.DataFrame(store.read(["path", "taken", "group"])) if store else None
    times: Times = {Path(path): taken for path, taken, _ in (() if rows is None else rows.rows())}
    folders = {path.parent for path in times} | set(
        map(Path, store.recall(FOLDERS) if store else ())
    )
    logs = [Log(folder) for folder in folders if is_log(folder)]
    for log in [*logs, *([Log(args.log.resolve())] if args.log else [])]:
        times |= {log.picture(name): log.taken(name) for name in {*log.names(), *log.leftovers()}}
    paths = _named(args.pictures, times) if args.pictures else _between(args.start, args.end, times)
    if not paths:
        print("No picture was taken in that time.")
        return
    _describe(paths)
    if not args.yes and not _confirmed():
        raise GazelabError("Nothing was deleted; answer yes, or give --yes.")
    if store is None or rows is None:
        delete_from_logs(paths)
        print(f"Deleted {len(paths):,}. An index of this log forgets them at its next add.")
        return
    delete(store, paths)
    print(f"Deleted {len(paths):,}.")
    chosen = pl.col("path").is_in(list(map(str, paths)))
    if len(alike := rows.filter(chosen.any().over("group") & ~chosen)["path"]):
        print(f"{len(alike):,} near-identical picture(s) remain:", *alike[:_LISTED], sep="\n  ")


def _named(names: list[Path], times: Times) -> list[Path]:
    paths = set()
    for name in names:
        exact = name.parent.resolve() / name.name
        found = [exact] if exact in times else [p for p in times if str(name) in (p.name, p.stem)]
        if not found:
            raise GazelabError(f"{name} is not in the index or its logs; check the path.")
        if len(found) > 1:
            raise GazelabError(f"{len(found)} pictures are named {name}; give the whole path.")
        paths.update(found)
    return sorted(paths)


def _between(start: datetime | None, end: datetime | None, times: Times) -> list[Path]:
    start, end = start or datetime.min, end or datetime.max
    return sorted(path for path, taken in times.items() if taken and start <= taken <= end)


def _describe(paths: list[Path]) -> None:
    logged = {path for _, path in screenshots(paths)}
    for in_log, what in (
        (True, "To delete for good, with their text and gaze"),
        (False, "To take out of the index only (the files are yours to delete)"),
    ):
        if some := [path for path in paths if (path in logged) == in_log]:
            more = [f"and {len(some) - _LISTED:,} more"] * (len(some) > _LISTED)
            print(f"{what}:", *some[:_LISTED], *more, sep="\n  ")


def _confirmed() -> bool:
    with suppress(EOFError):
        return input("This cannot be undone. Go on? [y/N] ").strip().lower() in ("y", "yes")
    return False
