"""The commands that log what was read on screen, and find it again."""

from argparse import ArgumentParser
from pathlib import Path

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
