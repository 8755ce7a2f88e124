"""The operator's page."""

from pathlib import Path

from experiment.arguments.common import NewCommand


def add_commands(command: NewCommand) -> None:
    console = command("console", "open the operator's page")
    console.add_argument("--data", type=Path, default=Path("data"), metavar="DIR")
