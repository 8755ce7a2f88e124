"""`gazelab demo`: a short session that needs no tracker, no files and no screen."""

from argparse import Namespace

from experiment.commands import run
from experiment.display import has_screen


def main(args: Namespace) -> None:
    args.autopilot = args.autopilot or not has_screen()
    run.main(args, take_simulator=True)
