"""The logger's loop."""

import signal
import threading
from contextlib import ExitStack, closing, suppress
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from time import perf_counter

import tracker
from experiment.infolog.judge import Judge
from experiment.infolog.log import Log
from experiment.infolog.logger.desktop import Desktop
from experiment.infolog.logger.keeper import Keeper
from experiment.infolog.logger.segmenter import Segmenter
from experiment.infolog.logger.signals import Signal, listening
from experiment.settings.rig import Rig
from tracker import Gaze, GazelabError, devices

_POLL_S = 0.2


def record(folder: Path, rig: Rig, address: str | None, judge: Judge, seconds: float | None) -> int:
    """Until Ctrl+C, or for so many seconds. Returns how many screenshots were taken."""
    with ExitStack() as stack:
        desktop = stack.enter_context(closing(Desktop(rig.screen_number)))
        screen, gaze = rig.screen(desktop.size_px), None
        if address:
            gaze = stack.enter_context(tracker.connect(address, screen=screen, record=False))
        signals: SimpleQueue[Signal] = SimpleQueue()
        hears = stack.enter_context(listening(signals.put))
        stand_in = devices.stand_in(address) if address else None
        keeper = Keeper(Log.create(folder), judge, screen, stand_in is not None)
        stack.callback(keeper.close)
        segmenter = Segmenter(keeper, desktop.screenshot)
        stack.callback(lambda: segmenter.end(perf_counter()))
        stop = _stopping_on_signals(stack)
        end_s = perf_counter() + (seconds or inf)
        desktop.say(_status(segmenter, gaze, stand_in), True)
        print(
            f"Logging screen {rig.screen_number} into {folder.resolve()}\n"
            "Ctrl+Alt+P pauses, Ctrl+Alt+1 to 5 rates your understanding, and Ctrl+C here stops."
        )
        while not stop.is_set() and perf_counter() < end_s:
            _step(signals, segmenter, gaze)
            keeper.check()
            desktop.say(_status(segmenter, gaze, stand_in), not segmenter.paused)
            if problem := (gaze and gaze.failure) or (not hears() and "The keys cannot be heard."):
                raise GazelabError(problem)
    return keeper.count


def _step(signals: SimpleQueue[Signal], segmenter: Segmenter, gaze: Gaze | None) -> None:
    given = None
    with suppress(Empty):
        given = signals.get(timeout=min(max(segmenter.due_s - perf_counter(), 0), _POLL_S))
    if gaze:
        gaze.notices()
        segmenter.add_gaze(gaze.drain(), given.t_s if given and given.kind != "rate" else inf)
    if given:
        segmenter.obey(given)
    else:  # never while a signal waits, which could be a pause
        segmenter.tick(perf_counter())


def _status(segmenter: Segmenter, gaze: Gaze | None, stand_in: str | None) -> str:
    if segmenter.paused:
        return "gazelab is paused  |  Ctrl+Alt+P goes on"
    state = "no tracker" if not gaze else "tracker lost" if gaze.lost else stand_in
    parts = ["gazelab is logging", state, segmenter.rating and f"rated {segmenter.rating}"]
    return "  |  ".join([*map(str, filter(None, parts)), "Ctrl+Alt+P pauses"][:3])


def _stopping_on_signals(stack: ExitStack) -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
    return stop
