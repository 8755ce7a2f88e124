"""`gazelab resume`: goes on with an interrupted session, at its next page."""

from argparse import Namespace
from contextlib import closing, suppress

from experiment.commands.run import choose_monitor, say_where
from experiment.commands.setup import backing_up, sharing
from experiment.session.history import History
from experiment.session.launch import resume_session
from experiment.session.options import Options
from experiment.session.progress import check_resumable
from experiment.session.stored import Session, session_folders
from experiment.session.terminal import Terminal
from experiment.settings.protocol import Protocol
from experiment.settings.rig import Rig
from tracker import GazelabError


def main(args: Namespace) -> None:
    folders = session_folders(args.session)
    if len(folders) != 1:
        found = f"holds {len(folders)} sessions" if args.session.is_dir() else "is not a folder"
        raise GazelabError(f"{args.session} {found}; name one session's folder.")
    session = Session(folders[0].resolve())
    check_resumable(session, History(session.path.parent, session.participant))
    header = session.header
    # The session has its tracker and its lengths, whatever the rig said.
    kept = ("screen_number", "lsl_markers", "backup", *(() if args.publish else ("publish",)))
    rig = Rig.from_content(
        {key: header["rig"][key] for key in kept if key in header["rig"]}, session.path
    )
    autopilot = header["autopilot"] or args.autopilot
    monitor = choose_monitor(rig, autopilot)
    if not autopilot and monitor and list(monitor[:3]) != header["monitor"][:3]:
        _, width, height, *_ = header["monitor"]
        raise GazelabError(f"{session.path} ran on a {width}x{height} screen; resume it on one.")
    options = Options(
        Protocol.model_validate(session.protocol),
        args.tracker or header["tracker"],
        session.screen,
        monitor,
        rig,
        seed=header["seed"],
        pages=header["pages"],
        calibrate=header["calibrate"] and not args.no_calibration,
        autopilot=autopilot,
        human_pace=header["human_pace"] or args.human_pace,
        sharing=sharing(args, rig),
        found_stand_in=header.get("stand_in"),
    )
    backup = rig.backup
    with suppress(GazelabError):  # a mistake in today's rig file is no reason to stay interrupted
        backup = Rig.find(None).backup or backup
    with backing_up(session.path.parent, backup), closing(Terminal()) as terminal:
        session = resume_session(session, options, terminal)
    say_where(session)
