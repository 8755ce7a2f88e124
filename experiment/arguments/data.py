"""The commands that bring data in and out."""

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
    events.set_defaults(command="export", format="tables", pseudonymise=False)

    export = command("export", "write study tables, a workbook or a BIDS dataset")
    add_study(export, "DIR")
    export.set_defaults(method="auto")
    add = export.add_argument
    formats = ["tables", "parquet", "xlsx", "bids"]
    add("--format", type=str.lower, choices=formats, default="tables", help="tables is CSV")
    add("--pseudonymise", action="store_true", help="replace IDs, and drop notes and dates")
