"""The commands that describe a study."""

from pathlib import Path

from experiment.arguments.common import NewCommand


def add_commands(command: NewCommand) -> None:
    report = command("report", "write a report of each session, and of the study")
    add = report.add_argument
    add("study", type=Path, metavar="STUDY", help="a session, a folder of them, or study tables")
    add("--out", type=Path, metavar="DIR", help="if not given, a new folder in DATA/results")
    add("--include-simulated", action="store_true", help="pool simulated data with real")

    verify = command("verify", "say of each session whether its files are whole")
    verify.add_argument("data", type=Path, metavar="DATA", help="a session, or a folder of them")
