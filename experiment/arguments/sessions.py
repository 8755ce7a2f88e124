"""The commands that make sessions."""

from argparse import ArgumentParser
from pathlib import Path

from experiment.arguments.common import (
    PROTOCOL_HELP,
    NewCommand,
    add_models,
    add_passages,
    add_rig,
    number,
    size,
)


def add_commands(command: NewCommand) -> None:
    demo = command("demo", "run a short session that needs nothing")
    demo.set_defaults(protocol="demo")
    _add_tracker(demo, participant="demo")
    _add_place(demo, data="data/demo")
    _add_plan(demo)
    _add_session(demo)

    run = command("run", "run a session")
    run.add_argument("protocol", metavar="PROTOCOL", help=PROTOCOL_HELP)
    for add_options in (_add_tracker, _add_place, _add_plan, _add_session):
        add_options(run)

    resume = command("resume", "go on with an interrupted session")
    resume.add_argument("session", type=Path, metavar="SESSION", help="its folder")
    resume.add_argument("--tracker", metavar="ADDRESS", help="if it has moved")
    _add_session(resume)
    _add_sharing(resume)

    doctor = command("doctor", "try the screen, the tracker and the disk")
    add_rig(doctor)
    _add_place(doctor)
    meaning = "also try all that gazelab assumes of the tracker, and save the answers"
    doctor.add_argument("--report", type=Path, metavar="FILE", help=meaning)

    add = command("emulator", "run an emulated Gazepoint, to rehearse with").add_argument
    add("--port", type=number(int, 0, 65_535), default=4243, metavar="N", help="on loopback (4243)")
    add("--rate", type=number(float, 10, 2000), default=60, metavar="N", help="in Hz (60)")
    add("--screen", type=size, metavar="WxH", help="the screen that it tracks (1920x1080)")
    add("--quirk", action="append", default=[], metavar="NAME", help="a version's oddity, or all")

    record = command("record", "record gaze with no stimuli and no window")
    record.add_argument("--seconds", type=number(float, 0.01, 86_400), required=True, metavar="N")
    _add_tracker(record)
    _add_place(record)

    simulate = command("simulate", "make a whole simulated study")
    simulate.add_argument("protocol", metavar="PROTOCOL", help=PROTOCOL_HELP)
    simulate.add_argument("--participants", type=number(int, 1, 1000), required=True, metavar="N")
    _add_place(simulate)
    _add_plan(simulate)


def _add_place(parser: ArgumentParser, data: str = "data") -> None:
    add = parser.add_argument
    add("--data", type=Path, default=Path(data), metavar="DIR", help=f"for sessions ({data})")
    add("--screen", type=size, metavar="WxH", help="the area that gaze maps to, in pixels")


def _add_tracker(parser: ArgumentParser, participant: str | None = None) -> None:
    add = parser.add_argument
    add(
        "--participant",
        metavar="ID",
        required=not participant,
        default=participant,
        help="any text",
    )
    add_rig(parser)
    _add_sharing(parser)


def _add_sharing(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--publish", metavar="PORT", help="gaze and labels for other programs, over ZeroMQ")
    add("--lsl-markers", metavar="NAME", help="send markers to an LSL stream of this name")


def _add_plan(parser: ArgumentParser) -> None:
    add_passages(parser)
    add = parser.add_argument
    add("--pages", type=number(int, 1, 2000), metavar="N", help="N pages, and no practice")
    add("--seed", type=number(int, 0, 10**14), metavar="N", help="gives the same pages again")
    add_models(parser)


def _add_session(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--no-calibration", action="store_true", help="skip calibration and validation")
    add("--autopilot", action="store_true", help="a simulated participant answers")
    add("--human-pace", action="store_true", help="the autopilot takes as long as a person")
