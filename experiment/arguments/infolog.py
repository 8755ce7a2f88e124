"""The commands that log what was read on screen, and find it again."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from experiment.arguments import infolog_page
from experiment.arguments.common import NewCommand, add_rig, number


def add_commands(command: NewCommand) -> None:
    infolog = command("infolog", "log what is read on screen, and find it again")
    actions = infolog.add_subparsers(required=True, metavar="ACTION")

    def action(name: str, summary: str) -> ArgumentParser:
        parser = actions.add_parser(name, help=summary, description=summary.capitalize() + ".")
        parser.set_defaults(command=f"infolog.{name}")
        return parser

    record = action("record", "take screenshots as you work, each with the gaze on it")
    add = record.add_argument
    add("--log", "--data", type=Path, default=Path("infolog"), metavar="DIR", help="(infolog)")
    add("--seconds", type=number(float, 0.1, 1e6), metavar="N", help="otherwise until Ctrl+C")
    add("--model", type=Path, action="append", default=[], metavar="FILE", help="your own")
    add_rig(record)

    add = action("add", "make a log, or any folder of pictures, searchable").add_argument
    add("folder", type=Path, metavar="FOLDER", help="with the folders in it")
    add("--index", type=Path, required=True, metavar="DIR", help="made if it is new")
    add("--metadata", type=Path, metavar="FILE", help="a table: image, place, activity, concepts")
    add("--restore", action="store_true", help="add pictures that were deleted from the index")
    add("--text-model", metavar="MODEL", help="a folder, or a name on Hugging Face")
    add("--image-model", metavar="MODEL", help="likewise; CLIP finds photos by what they show")
    add("--store", metavar="URI", help="keep a new index's table there, such as s3://bucket/path")

    add = action("search", "list the pictures that fit best").add_argument
    add("text", nargs="*", metavar="TEXT", help="words, a sentence or a question")
    add("--index", type=Path, required=True, metavar="DIR", help="made by add")
    add("--filter", default="", metavar="TEXT", help="'concepts ; place ; time'")
    levels = ("low", "medium", "high", "not read")
    add("--level", type=str.lower, choices=levels, action="append", help="of comprehension")
    add("--like", type=Path, metavar="PICTURE", help="find pictures that look like this one")
    add("--no-gaze", action="store_true", help="ignore what was looked at")
    add("--limit", type=number(int, 1, 100_000), default=20, metavar="N", help="(20)")
    add("--json", action="store_true", help="print a list of objects, best first")

    add = action("delete", "remove screenshots with their text and gaze, for good").add_argument
    add("pictures", type=Path, nargs="*", metavar="PICTURE", help="a path or a name")
    add("--index", type=Path, metavar="DIR", help="they leave it, and their log too")
    add("--log", type=Path, metavar="DIR", help="a log that was never added")
    times = "2027-01-04 14:30, a date, or a time today"
    add("--from", dest="start", type=_moment(datetime.min), metavar="TIME", help=times)
    add("--to", dest="end", type=_moment(datetime.max), metavar="TIME", help="inclusive")
    add("--yes", action="store_true", help="do not ask")

    infolog_page.add_actions(action)


def _moment(edge: datetime) -> Callable[[str], datetime]:
    """What is left unsaid comes from `edge`, so a range ends with its last day or minute."""

    def parse(text: str) -> datetime:
        found = re.fullmatch(r"(\d{4}-\d\d-\d\d)?[ T]*(\d\d?:\d\d(?::\d\d)?)?", text.strip())
        with suppress(ValueError):
            if found and any(found.groups()):
                day = date.fromisoformat(found[1]) if found[1] else date.today()
                clock = map(int, found[2].split(":") if found[2] else ())
                said = dict(zip(("hour", "minute", "second"), clock, strict=False))
                return datetime.combine(day, edge.time()).replace(**said)  # type: ignore[arg-type]
        raise ArgumentTypeError(f"'{text}' is not a time such as 2027-01-04 14:30")

    return parse
