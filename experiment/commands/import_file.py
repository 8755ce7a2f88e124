"""`gazelab import`: a vendor's file as study tables."""

import secrets
from argparse import Namespace
from pathlib import Path

import polars as pl

from classify.study.tables import SCHEMAS
from experiment.export.dictionary import dictionary
from experiment.export.output import refuse_existing
from experiment.export.table_files import write_csv
from experiment.privacy.making import Result
from tracker import GazelabError, Screen
from tracker.files.vendors import read_vendor_file
from tracker.files.vendors.study import study_tables

ASSUMED_SCREEN = Screen(1920, 1080)
_RESERVED = [*SCHEMAS["pages"].numbers, *SCHEMAS["pages"].flags, "models"]
_MEANINGS = {
    "session_ms": "Time since the file's first sample or page.",
    "t_ms": "Time since the page's first sample.",
    "label": "The interest area's label.",
    "text": "The marker.",
    "offset_ms": "The message's offset, which has been taken from its time already.",
    "kind": "The kind of line or message in the file.",
    "value": "The state of the port or the button.",
}


def main(args: Namespace) -> None:
    path: Path = args.file
    refuse_existing(*(args.out / f"pages{suffix}" for suffix in (".csv", ".csv.gz")))
    participant = args.participant or Path(path.name.removesuffix(".gz")).stem
    if not participant.strip():
        raise GazelabError(f"The participant's ID for {path} is blank; give --participant a name.")
    given = Screen(*args.screen) if args.screen else None
    contents = read_vendor_file(path, given or ASSUMED_SCREEN)
    if given and contents.screen and given != contents.screen:
        raise GazelabError(
            f"{path} was recorded on a screen of {_size(contents.screen)}, not {_size(given)}; "
            "leave out --screen."
        )
    screen = contents.screen or given or ASSUMED_SCREEN
    tables = study_tables(contents, participant, screen, _RESERVED)
    if not tables.keys() & {"samples", "fixations"}:
        raise GazelabError(f"{path} has no gaze within its trials; export it with its samples.")
    with Result("tables", path, args.out).made() as result:
        result.hold({participant: [secrets.token_hex(8)]})  # what is made of these inherits it
        folder = result.folder
        for name, table in tables.items():
            write_csv(table.lazy(), folder / f"{name}.csv")
        write_csv(_dictionary(tables).lazy(), folder / "dictionary.csv")

    if not (contents.screen or given):
        print(f"{path} does not state its screen, so {_size(screen)} is assumed; --screen sets it.")
    for note in contents.notes:
        print(note)
    if "samples" in tables and (between := tables["samples"]["page"].null_count()):
        print(f"{between:,} sample(s) lie outside the trials, and have an empty page.")
    counts = (f"{len(table):,} {name.replace('_', ' ')}" for name, table in tables.items())
    print(f"Imported {', '.join(counts)} to {args.out.resolve()}")


def _size(screen: Screen) -> str:
    return f"{screen.width_px}x{screen.height_px}"


def _dictionary(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    known = dictionary({name: table.columns for name, table in tables.items()})
    own = pl.col("column").replace_strict(_MEANINGS, default=None)
    return known.with_columns(meaning=pl.coalesce(own, "meaning", pl.lit("As the file gives it.")))
