"""`gazelab events`: study tables, with fixations from a chosen detector."""

from argparse import Namespace

from experiment.commands import export


def main(args: Namespace) -> None:
    export.main(args, method=args.method)
