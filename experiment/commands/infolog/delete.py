"""`gazelab infolog delete`: removes screenshots with their text, vectors and gaze, for good."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import polars as pl

from experiment.infolog.index.choosing import Times, between, known_pictures, look_alikes
from experiment.infolog.index.deleting import delete, delete_from_logs, screenshots
from experiment.infolog.index.store import Store
from experiment.infolog.log import Log
from tracker import GazelabError

_LISTED = 10


def main(args: Namespace) -> None:
    if bool(args.pictures) == bool(args.start or args.end):
        raise GazelabError("Name either pictures, or a time with --from and --to.")
    if args.start and args.end and args.start > args.end:
        raise GazelabError("--from is after --to; swap them.")
    if not (args.index or args.log):
        raise GazelabError("Name the --index, or the --log if it has none.")
    store = Store(args.index) if args.index else None
    times = known_pictures(store, [Log(args.log.resolve())] if args.log else [])
    paths = _named(args.pictures, times) if args.pictures else between(times, args.start, args.end)
    if not paths:
        print("No picture was taken in that time.")
        return
    _describe(paths)
    if not args.yes and not _confirmed():
        raise GazelabError("Nothing was deleted; answer yes, or give --yes.")
    if store is None:
        delete_from_logs(paths)
        print(f"Deleted {len(paths):,}. An index of this log forgets them at its next add.")
        return
    alike = look_alikes(pl.DataFrame(store.read(["path", "group"])), paths)
    delete(store, paths)
    print(f"Deleted {len(paths):,}.")
    if alike:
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
