"""`gazelab run`: one session."""

from argparse import Namespace
from contextlib import closing

from experiment.commands.setup import (
    admit,
    backing_up,
    find_tracker,
    measured,
    offer_simulator,
    sharing,
)
from experiment.display import Monitor, has_screen
from experiment.display.monitors import find_monitor
from experiment.session.launch import run_session
from experiment.session.options import Options
from experiment.session.stored import Session
from experiment.session.terminal import Terminal
from experiment.settings.protocol import load_protocol
from experiment.settings.rig import Rig
from tracker import GazelabError, devices

WINDOWLESS_PX = (1280, 800)


def main(args: Namespace, take_simulator: bool = False) -> None:
    protocol, rig = load_protocol(args.protocol, args.passages), Rig.find(args.rig)
    address = find_tracker(args.tracker, rig)
    if not address:
        address = "sim" if take_simulator or args.autopilot else offer_simulator()
        print("No tracker was found, so the gaze is simulated.")
    shared = sharing(args, rig)
    history = admit(args.data, args.participant, ask=not (args.autopilot or take_simulator))
    monitor = choose_monitor(rig, args.autopilot)
    whole = (monitor.width_px, monitor.height_px) if monitor else None
    size = args.screen or (rig.whole_screen(monitor) if monitor else rig.size_px or WINDOWLESS_PX)
    if whole and not args.autopilot and (size[0] > whole[0] or size[1] > whole[1]):
        raise GazelabError(
            f"--screen {size[0]}x{size[1]} is larger than the monitor; "
            f"use {whole[0]}x{whole[1]} or less."
        )
    if not devices.stand_in(address):
        rig = measured(rig, args.rig, monitor, whole or rig.size_px or size, ask=not args.autopilot)
    options = Options(
        protocol,
        address,
        rig.screen(size, whole),
        monitor,
        rig,
        seed=args.seed,
        pages=args.pages,
        models=args.model,
        calibrate=not args.no_calibration,
        autopilot=args.autopilot,
        human_pace=args.human_pace,
        sharing=shared,
    )
    with backing_up(args.data, rig.backup), closing(Terminal()) as terminal:
        session = run_session(options, history, terminal)
    say_where(session)


def say_where(session: Session) -> None:
    state = "finished" if session.complete else "was ended early; gazelab resume goes on with it"
    kind = "simulated session" if session.simulated else "session"
    print(f"The {kind} {state}. The results are in {session.path.resolve()}")
    if any(event["reason"] == "interrupted" for event in session.events("end")[-1:]):
        raise KeyboardInterrupt


def choose_monitor(rig: Rig, autopilot: bool) -> Monitor | None:
    if has_screen():
        return find_monitor(rig.screen_number)
    if not autopilot:
        raise GazelabError("There is no screen (DISPLAY is not set); use one, or --autopilot.")
    print("There is no screen, so the autopilot runs without a window.")
    return None
