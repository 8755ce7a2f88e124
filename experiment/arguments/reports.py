"""The commands that describe a study."""

from experiment.arguments.common import NewCommand, add_study


def add_commands(command: NewCommand) -> None:
    report = command("report", "write a report of each session, and of the study")
    add_study(report, "DIR")
