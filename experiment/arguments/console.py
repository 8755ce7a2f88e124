"""The operator's page."""

from pathlib import Path

from experiment.arguments.common import NewCommand, number


def add_commands(command: NewCommand) -> None:
    add = command("console", "open the operator's page").add_argument
    add("--data", type=Path, default=Path("data"), metavar="DIR", help="for sessions (data)")
    add("--rig", type=Path, metavar="FILE", help="the rig file (rig.toml)")
    add("--port", type=number(int, 0, 65_535), default=0, metavar="N", help="otherwise a free one")
    add("--host", metavar="ADDRESS", help="serve other computers, on this IP address of this one")
    add("--no-browser", action="store_true", help="only print the page's address")
