"""The `gazelab` command. It imports only what the chosen command needs."""

import io
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

_ADDRESSES = (
    "gazepoint://HOST:PORT, facelab://HOST:PORT, eyelink://HOST, lsl://NAME, pygaze://TYPE, "
    "replay://FILE, mouse or sim"
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{message[0].upper()}{message[1:]}; see {self.prog} --help.\n")


def _number(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        whole = "whole " if kind is int else ""
        raise ArgumentTypeError(f"'{text}' is not a {whole}number from {low:,} to {high:,}")

    return parse


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d{3,5})\s*[x\u00d7*,]\s*(\d{3,5})\s*", text.lower())
    if not found or not (320 <= int(found[1]) <= 16_384 and 240 <= int(found[2]) <= 16_384):
        raise ArgumentTypeError(f"'{text}' is not a size from 320x240 up, such as 1920x1080")
    return int(found[1]), int(found[2])


def _add_place(parser: ArgumentParser, data: str = "data") -> None:
    add = parser.add_argument
    add("--data", type=Path, default=Path(data), metavar="DIR", help=f"for sessions ({data})")
    add("--screen", type=_size, metavar="WxH", help="the area that gaze maps to, in pixels")


def _add_tracker(parser: ArgumentParser, participant: str | None = None) -> None:
    add = parser.add_argument
    add(
        "--participant",
        metavar="ID",
        required=not participant,
        default=participant,
        help="any text",
    )
    _add_rig(parser)
    _add_sharing(parser)


def _add_rig(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--tracker", metavar="ADDRESS", help=_ADDRESSES)
    add("--rig", type=Path, metavar="FILE", help="the rig file (rig.toml, if there is one)")


def _add_sharing(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--publish", metavar="PORT", help="gaze and labels for other programs, over ZeroMQ")
    add("--lsl-markers", metavar="NAME", help="send markers to an LSL stream of this name")


def _add_passages(parser: ArgumentParser) -> None:
    parser.add_argument("--passages", type=Path, metavar="PATH", help="replaces the protocol's")


def _add_plan(parser: ArgumentParser) -> None:
    _add_passages(parser)
    add = parser.add_argument
    add("--pages", type=_number(int, 1, 2000), metavar="N", help="N pages, and no practice")
    add("--seed", type=_number(int, 0, 10**14), metavar="N", help="gives the same pages again")
    add("--model", type=Path, action="append", default=[], metavar="FILE", help="a trained model")


def _add_session(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--no-calibration", action="store_true", help="skip calibration and validation")
    add("--autopilot", action="store_true", help="a simulated participant answers")
    add("--human-pace", action="store_true", help="the autopilot takes as long as a person")


def _add_study(parser: ArgumentParser, out: str) -> None:
    add = parser.add_argument
    add("study", type=Path, metavar="STUDY", help="a session, a folder of them, or study tables")
    add("--out", type=Path, required=True, metavar=out, help="nothing is ever replaced")
    add("--include-simulated", action="store_true", help="mix simulated data with real")


def make_parser() -> ArgumentParser:
    parser = _Parser(prog="gazelab", description="Eye-tracking experiments, labelled page by page.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary.capitalize() + ".")

    protocol_help = "a built-in name, such as best-choice, or a TOML file"

    demo = command("demo", "run a short session that needs nothing")
    demo.set_defaults(protocol="demo")
    _add_tracker(demo, participant="demo")
    _add_place(demo, data="data/demo")
    _add_plan(demo)
    _add_session(demo)

    run = command("run", "run a session")
    run.add_argument("protocol", metavar="PROTOCOL", help=protocol_help)
    for add_options in (_add_tracker, _add_place, _add_plan, _add_session):
        add_options(run)

    resume = command("resume", "go on with an interrupted session")
    resume.add_argument("session", type=Path, metavar="SESSION", help="its folder")
    resume.add_argument("--tracker", metavar="ADDRESS", help="if it has moved")
    _add_session(resume)
    _add_sharing(resume)

    doctor = command("doctor", "try the screen, the tracker and the disk")
    _add_rig(doctor)
    _add_place(doctor)

    record = command("record", "record gaze with no stimuli and no window")
    record.add_argument("--seconds", type=_number(float, 0.01, 86_400), required=True, metavar="N")
    _add_tracker(record)
    _add_place(record)

    simulate = command("simulate", "make a whole simulated study")
    simulate.add_argument("protocol", metavar="PROTOCOL", help=protocol_help)
    simulate.add_argument("--participants", type=_number(int, 1, 1000), required=True, metavar="N")
    _add_place(simulate)
    _add_plan(simulate)

    check = command("check", "find the problems in a protocol and its stimuli")
    check.add_argument("protocol", metavar="PROTOCOL", help=protocol_help)
    check.add_argument("--screen", type=_size, metavar="WxH", help="the rig's, or 1920x1080")
    check.add_argument("--rig", type=Path, metavar="FILE")
    _add_passages(check)

    passages = command("passages", "pick passages from a large set, and group them by topic")
    add, count = passages.add_argument, _number(int, 1, 1000)
    add("source", type=Path, metavar="SOURCE", help="RACE JSON, a folder of it, CSV or XLSX")
    add("--out", type=Path, required=True, metavar="FILE", help=".csv, .xlsx or .json")
    add("--topics", type=count, default=12, metavar="N", help="how many to keep (12)")
    add("--clusters", type=count, metavar="N", help="how many to choose them from")
    add("--min-words", type=_number(int, 0, 10**6), default=0, metavar="N")
    add("--max-words", type=_number(int, 1, 10**6), metavar="N")
    add("--seed", type=_number(int, 0, 10**9), default=0, metavar="N")

    importer = command("import", "turn a vendor's file into study tables")
    importer.set_defaults(command="import_file")
    add = importer.add_argument
    add("file", type=Path, metavar="FILE", help="EyeLink ASC, Gazepoint CSV, PyGaze TSV or XDF")
    add("--out", type=Path, required=True, metavar="DIR", help="nothing is ever replaced")
    add("--screen", type=_size, metavar="WxH", help="if the file does not say")
    add("--participant", metavar="ID", help="the file's name, if not given")

    events = command("events", "write study tables with fixations, their lines, and word measures")
    _add_study(events, "DIR")
    methods = ["auto", "ivt", "idt", "vendor"]
    events.add_argument("--method", type=str.lower, choices=methods, default="auto")

    export = command("export", "write study tables")
    _add_study(export, "DIR")
    export.add_argument("--format", type=str.lower, choices=["tables"], default="tables")

    train = command("train", "fit a model to a study")
    _add_study(train, "MODEL")
    train.add_argument("--label", required=True, metavar="COLUMN", help="what to predict")
    train.add_argument("--model", metavar="NAME", help="the kind of model (the best default)")

    predict = command("predict", "label a recorded study")
    predict.add_argument("model", metavar="MODEL", help="a file, or 'session' for each one's own")
    _add_study(predict, "FILE")
    predict.add_argument("--ignore-truth", action="store_true", help="even that of earlier pages")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    args = make_parser().parse_args(argv)

    from stimuli import StimulusError
    from tracker.errors import GazelabError, reason

    try:
        import_module(f"experiment.commands.{args.command}").main(args)
    except (GazelabError, StimulusError) as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error.filename or 'A file'} cannot be used ({reason(error)}).", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted; all that was recorded is kept.", file=sys.stderr)
        return 130
    return 0
