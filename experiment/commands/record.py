"""`gazelab record`: gaze alone, with no stimuli and no window."""

from argparse import Namespace
from contextlib import closing

from experiment.commands.setup import admit, find_tracker, offer_simulator, sharing
from experiment.session.control import this_process
from experiment.session.folder import SessionFolder
from experiment.session.terminal import Terminal, relaying
from experiment.settings.rig import Rig
from tracker import Gaze, GazelabError, devices
from tracker.acquisition.client import LiveGaze

_DEFAULT_PX = (1920, 1080)
_MB_PER_S = 0.07


def main(args: Namespace) -> None:
    rig = Rig.find(args.rig)
    address = find_tracker(args.tracker, rig) or offer_simulator()
    screen = rig.screen(args.screen or rig.size_px or _DEFAULT_PX)
    history = admit(args.data, args.participant)
    stand_in = devices.stand_in(address)
    details = {
        "simulated": stand_in is not None,
        "tracker": address,
        "rig": rig.model_dump(mode="json"),
        "protocol": None,
    }
    folder = SessionFolder.create(history, screen, details, {}, 1 + args.seconds * _MB_PER_S)
    try:
        gaze = LiveGaze(address, screen, folder.part, sharing(args, rig))
        folder.log("process", gaze.now_s(), **this_process())
        try:
            gaze.wait_for_samples()
        except BaseException:
            gaze.close()
            raise
    except BaseException:
        folder.discard()
        raise
    with closing(folder), closing(Terminal()) as terminal, relaying(gaze, terminal):
        note = f" SIMULATED: {stand_in}." if stand_in else ""
        terminal.say(f"Recording {args.seconds:g} s in {folder.path}.{note}")
        _wait(gaze, args.seconds, terminal)
        folder.log("end", gaze.now_s(), reason="finished")
    print(f"Recorded {gaze.count} samples. The results are in {folder.path.resolve()}")


def _wait(gaze: Gaze, seconds: float, terminal: Terminal) -> None:
    end_s = gaze.drain()[0].arrival_s + seconds
    while (left_s := end_s - gaze.now_s()) > 0:
        gaze.sleep(min(left_s, 0.05))
        for notice in gaze.notices():
            terminal.relay(notice)
        if gaze.failure:
            raise GazelabError(gaze.failure)
