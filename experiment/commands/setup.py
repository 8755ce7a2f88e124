"""What the commands that record have to settle first: who, and with which tracker."""

import sys
from argparse import Namespace
from pathlib import Path

from experiment.session.folder import check_participant
from experiment.session.history import History
from experiment.settings.rig import Rig
from tracker import GazelabError, devices
from tracker.acquisition.commands import Sharing
from tracker.devices import gazepoint


def agrees(question: str) -> bool | None:
    """None if nobody is there to answer."""
    if not (sys.stdin and sys.stdin.isatty()):
        return None
    print(f"{question} [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def find_tracker(named: str | None, rig: Rig) -> str | None:
    """A tracker that was named is used or fails; only otherwise is this computer searched."""
    address = named or rig.tracker or gazepoint.find_local()
    if address:
        devices.parse_address(address)
    return address


def offer_simulator() -> str:
    if not agrees("No tracker was found. Use the simulator instead?"):
        raise GazelabError(
            "No tracker was named or found on this computer; start Gazepoint Control, give "
            "--tracker ADDRESS, or use --tracker sim for simulated gaze."
        )
    return "sim"


def sharing(args: Namespace, rig: Rig) -> Sharing:
    publish = args.publish or rig.publish
    return Sharing(str(publish) if publish else None, args.lsl_markers or rig.lsl_markers)


def admit(data: Path, participant: str, ask: bool = True) -> History:
    check_participant(participant)
    history = History(data, participant)
    if history.own and ask:
        question = f"{participant} has {len(history.own)} session(s) in {data}. Start another?"
        if agrees(question) is False:
            raise GazelabError(f"{participant} has been used in {data}; choose another ID.")
    return history
