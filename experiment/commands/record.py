"""`gazelab record`: gaze alone, with no stimuli and no window."""

from argparse import Namespace
from contextlib import ExitStack, closing, suppress

from experiment.commands.setup import (
    admit,
    backing_up,
    find_tracker,
    measured,
    offer_simulator,
    sharing,
)
from experiment.display import has_screen
from experiment.display.monitors import find_monitor
from experiment.session.control import this_process
from experiment.session.folder import SessionFolder
from experiment.session.gaze_watch import GazeWatch
from experiment.session.history import History, starting
from experiment.session.terminal import Terminal, relaying
from experiment.settings.rig import Rig
from tracker import Gaze, GazelabError, Screen, devices
from tracker.acquisition.client import LiveGaze

_DEFAULT_PX = (1920, 1080)
_MB_PER_S = 0.07


def main(args: Namespace) -> None:
    rig = Rig.find(args.rig)
    address = find_tracker(args.tracker, rig) or offer_simulator()
    shared = sharing(args, rig)
    participant = admit(args.data, args.participant).participant
    screen = _screen(args, rig, real=not devices.stand_in(address))

    def connect(stand_in: str | None) -> tuple[SessionFolder, Gaze]:
        details = {
            "simulated": stand_in is not None,
            "tracker": address,
            "rig": rig.model_dump(mode="json"),
            "protocol": None,
        }
        with starting(args.data):
            history, needed_mb = History(args.data, participant), 1 + args.seconds * _MB_PER_S
            folder = SessionFolder.create(history, screen, details, {}, needed_mb)
        with ExitStack() as undo:
            undo.callback(folder.discard)
            gaze = undo.enter_context(LiveGaze(address, screen, folder.part, shared))
            if gaze.stand_in and not stand_in:  # the emulator, whose address does not tell
                undo.close()
                return connect(gaze.stand_in)
            folder.log("process", gaze.now_s(), **this_process())
            gaze.wait_for_samples()
            undo.pop_all()
        return folder, gaze

    with backing_up(args.data, rig.backup):
        folder, gaze = connect(devices.stand_in(address))
        with closing(folder), closing(Terminal()) as terminal, relaying(gaze, terminal):
            note = f" SIMULATED: {gaze.stand_in}." if gaze.stand_in else ""
            terminal.say(f"Recording {args.seconds:g} s in {folder.path}.{note}")
            _wait(gaze, args.seconds, terminal, GazeWatch(gaze, folder.log, terminal.say))
            folder.log("end", gaze.now_s(), reason="finished")
    print(f"Recorded {gaze.count} samples. The results are in {folder.path.resolve()}")


def _screen(args: Namespace, rig: Rig, real: bool) -> Screen:
    """A real tracker is taken to watch this computer's monitor, unless another size is given."""
    monitor = None
    with suppress(GazelabError):  # recording needs no screen
        monitor = find_monitor(rig.screen_number) if real and has_screen() else None
    monitor_px = (monitor.width_px, monitor.height_px) if monitor else None
    whole = rig.size_px or args.screen or monitor_px or _DEFAULT_PX
    if real:
        rig = measured(rig, args.rig, monitor if whole == monitor_px else None, whole, ask=True)
    return rig.screen(args.screen or whole, whole)


def _wait(gaze: Gaze, seconds: float, terminal: Terminal, watch: GazeWatch) -> None:
    samples = gaze.drain()
    end_s = samples[0].arrival_s + seconds
    with watch.needing_eyes():
        while (left_s := end_s - gaze.now_s()) > 0:
            watch.update(gaze.now_s(), samples)
            gaze.sleep(min(left_s, 0.05))
            samples = gaze.drain()
            for notice in gaze.notices():
                terminal.relay(notice)
            if gaze.failure:
                raise GazelabError(gaze.failure)
