"""The commands that prepare a study."""

from pathlib import Path

from experiment.arguments.common import (
    PROTOCOL_HELP,
    NewCommand,
    add_models,
    add_passages,
    number,
    size,
)


def add_commands(command: NewCommand) -> None:
    add = command("new", "write a commented protocol to edit").add_argument
    add("file", type=Path, nargs="?", default=Path("study.toml"), metavar="FILE", help="study.toml")
    add("--scenario", action="append", metavar="NAME", help="one for each block (best-choice)")

    check = command("check", "find a protocol's problems, and draw its screens")
    check.add_argument("protocol", metavar="PROTOCOL", help=PROTOCOL_HELP)
    check.add_argument("--screen", type=size, metavar="WxH", help="the rig's, or 1920x1080")
    check.add_argument("--rig", type=Path, metavar="FILE")
    check.add_argument("--out", type=Path, metavar="DIR", help="for the pictures (previews/NAME)")
    check.add_argument("--no-pictures", action="store_true")
    add_passages(check)
    add_models(check)

    passages = command("passages", "pick passages from a large set, and group them by topic")
    add, count = passages.add_argument, number(int, 1, 1000)
    add("source", type=Path, metavar="SOURCE", help="RACE JSON, a folder of it, CSV or XLSX")
    add("--out", type=Path, required=True, metavar="FILE", help=".csv, .xlsx or .json")
    add("--topics", type=count, default=12, metavar="N", help="how many to keep (12)")
    add("--clusters", type=count, metavar="N", help="how many to choose them from")
    add("--min-words", type=number(int, 0, 10**6), default=0, metavar="N")
    add("--max-words", type=number(int, 1, 10**6), metavar="N")
    add("--seed", type=number(int, 0, 10**9), default=0, metavar="N")
