"""The `gazelab` command. It imports only what the chosen command needs."""

import io
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from experiment.arguments import (
    annotation,
    console,
    data,
    infolog,
    models,
    protocols,
    reports,
    research,
    sessions,
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{message[0].upper()}{message[1:]}; see {self.prog} --help.\n")


def make_parser() -> ArgumentParser:
    parser = _Parser(prog="gazelab", description="Eye-tracking experiments, labelled page by page.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary.capitalize() + ".")

    for group in (
        sessions,
        console,
        protocols,
        data,
        reports,
        models,
        research,
        annotation,
        infolog,
    ):
        group.add_commands(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    args = make_parser().parse_args(argv)

    from stimuli import StimulusError
    from tracker.errors import GazelabError, missing_library, reason

    try:
        import_module(f"experiment.commands.{args.command}").main(args)
    except (GazelabError, StimulusError) as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except (ImportError, OSError) as error:
        if missing := missing_library(error):
            print(f"gazelab {args.command} cannot run: {missing}.", file=sys.stderr)
        elif isinstance(error, OSError):
            name = error.filename or "A file"
            print(f"{name} cannot be used ({reason(error)}).", file=sys.stderr)
        else:
            raise
        return 1
    except MemoryError:
        print("There is not enough memory; close programs or split the input.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted; all that was recorded is kept.", file=sys.stderr)
        return 130
    return 0
