"""The commands that bring data in and out."""

from argparse import ArgumentParser
from pathlib import Path

from experiment.arguments.common import NewCommand, add_study, size


def add_commands(command: NewCommand) -> None:
    importer = command("import", "turn a vendor's file into study tables")
    importer.set_defaults(command="import_file")
    add = importer.add_argument
    add("file", type=Path, metavar="FILE", help="EyeLink ASC, Gazepoint CSV, PyGaze TSV or XDF")
    add("--out", type=Path, required=True, metavar="DIR", help="nothing is ever replaced")
    add("--screen", type=size, metavar="WxH", help="if the file does not say")
    add("--participant", metavar="ID", help="the file's name, if not given")

    events = command("events", "write study tables with fixations, their lines, and word measures")
    add_study(events, "DIR")
    methods = ["auto", "ivt", "idt", "vendor"]
    events.add_argument("--method", type=str.lower, choices=methods, default="auto")
    events.set_defaults(command="export", format="tables", pseudonymise=False, keep=[])

    export = command("export", "write study tables, a workbook or a BIDS dataset")
    add_study(export, "DIR")
    export.set_defaults(method="auto")
    add = export.add_argument
    formats = ["tables", "parquet", "xlsx", "bids"]
    add("--format", type=str.lower, choices=formats, default="tables", help="tables is CSV")
    add("--pseudonymise", action="store_true", help="replace IDs; keep only what is safe")
    also = "with --pseudonymise, keep this too; also TABLE.COLUMN or 'TABLE.*'; may be repeated"
    add("--keep", action="append", default=[], metavar="COLUMN", help=also)

    withdraw = command("withdraw", "delete all of a participant from the data folder and backup")
    add = withdraw.add_argument
    add("--participant", metavar="ID", required=True)
    same = "another spelling of the same person's ID; may be repeated"
    add("--also", action="append", default=[], metavar="ID", help=same)
    _add_folders(withdraw)
    add("--models", type=Path, action="append", default=[], metavar="DIR", help="is searched too")
    add("--yes", action="store_true", help="delete without asking")

    backup = command("backup", "bring the backup folder up to date, and verify it")
    _add_folders(backup)
    backup.add_argument("--quick", action="store_true", help="do not verify earlier copies again")


def _add_folders(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, default=Path("data"), metavar="DIR", help="holds the sessions (data)")
    add("--rig", type=Path, metavar="FILE", help="names the backup (rig.toml, if there is one)")
