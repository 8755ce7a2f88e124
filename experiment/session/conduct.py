"""Starts a session's processes and window, runs it, and takes them down again."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module

from experiment.display import Display
from experiment.display.monitors import open_window
from experiment.display.preview import Preview
from experiment.participant.autopilot import SimulatedParticipant
from experiment.screens.canvas import Style
from experiment.session import stored
from experiment.session.control import this_process
from experiment.session.folder import SessionFolder
from experiment.session.history import History
from experiment.session.labelling import Labelling
from experiment.session.messages import Ready, Start
from experiment.session.options import Options
from experiment.session.pages import Pages
from experiment.session.plan import Plan
from experiment.session.progress import Progress
from experiment.session.remote import Remote
from experiment.session.runner import Runner
from experiment.session.stage import SessionEnded, Stage
from experiment.session.terminal import Terminal, relaying
from tracker import Gaze, GazelabError, devices
from tracker.acquisition.client import LiveGaze
from tracker.acquisition.virtual import VirtualGaze

_SLOW_START_S = 10.0
_LONGEST_START_S = 180.0


class OtherGaze(GazelabError):
    """The tracker, once connected, is a stand-in where a real one was expected, or the reverse."""

    def __init__(self, address: str, stand_in: str | None) -> None:
        super().__init__(f"The tracker at {address} has just been replaced; start again.")
        self.stand_in = stand_in


def conduct(
    options: Options,
    plan: Plan,
    style: Style,
    folder: SessionFolder,
    history: History,
    terminal: Terminal,
) -> stored.Session:
    with ExitStack() as stack:
        try:
            pages = _set_up(stack, options, plan, style, folder, history, terminal)
        except BaseException:
            try:
                stack.close()
            finally:
                folder.discard()
            raise
        running = stack.pop_all()
    with ExitStack() as ending:
        ending.push(partial(_close, folder.close))
        ending.push(partial(_close, running.close))
        _run(plan, pages, options.calibrate)
    return stored.Session(folder.path)


def _close(close: Callable[[], None], _: object, failure: BaseException | None, __: object) -> None:
    """Closing after a failure tends to fail too, and must not hide the first cause."""
    try:
        close()
    except GazelabError:
        if failure is None:
            raise


def _set_up(
    stack: ExitStack,
    options: Options,
    plan: Plan,
    style: Style,
    folder: SessionFolder,
    history: History,
    terminal: Terminal,
) -> Pages:
    address, simulated = options.address, options.stand_in is not None
    if options.simulated_eyes and "seed=" not in address:
        address = f"sim://seed={plan.seed}&{devices.parse_address(address)[1]}"
    kind = VirtualGaze if options.virtual_clock else LiveGaze
    # Closed last, so that the last page is labelled from all the gaze that was recorded.
    after_gaze = stack.enter_context(ExitStack())
    gaze = kind(address, options.screen, folder.part, options.sharing)
    stack.enter_context(relaying(gaze, terminal))
    if (options.autopilot or gaze.stand_in is not None) != simulated:
        raise OtherGaze(address, gaze.stand_in)
    folder.log("process", gaze.now_s(), **this_process())
    terminal.keep_warning = lambda text: folder.log("warning", gaze.now_s(), text=text)
    remote = stack.enter_context(closing(Remote(folder.part)))
    session = stored.Session(folder.path)
    progress = Progress.of(session)
    earlier = [other.path for other in history.like(simulated) if other.number < session.number]
    start = Start(folder.path, earlier, plan.protocol.learn_from_truth)
    labelling = Labelling(
        start, folder, gaze, terminal, options.virtual_clock and not options.monitor
    )
    after_gaze.callback(labelling.close)
    gaze.wait_for_samples()
    if options.monitor:
        # PsychoPy loads while the models do. `open_window` says what is wrong with it, if anything.
        with suppress(Exception):
            import_module("experiment.display.window")
    ready = _wait_for_models(labelling, gaze, remote, terminal)
    # Only now, so that the window has something to show and reads its keys from the first.
    display = _open_display(options)
    stack.callback(display.close)
    if display.whole_screen:
        gaze.send(display.whole_screen)
    if display.place:
        gaze.send(display.place)

    participant = None
    if options.autopilot or gaze.steerable:
        participant = SimulatedParticipant(
            gaze,
            plan.seed,
            folder.header["session"],
            answers=options.autopilot,
            steers_eyes=gaze.steerable,
            hurried=not (options.simulated_eyes or options.human_pace),
        )
    stage = Stage(display, gaze, style, folder, terminal, remote, participant)
    stage.each_frame.append(lambda f: labelling.poll(f.samples[-1].t_s if f.samples else None))
    stage.log(
        "start",
        tracker=options.address,
        frame_s=display.frame_s,
        window=display.place,
        timing_problem=display.timing_problem,
        virtual_clock=options.virtual_clock,
        planned_pages=sum(block.pages for block in plan.blocks),
        memories=ready.memories,
    )
    note = (
        f" SIMULATED: {replace(options, found_stand_in=gaze.stand_in).stand_in}."
        if simulated
        else ""
    )
    terminal.say(
        f"Session {folder.header['session']} of {history.participant}: {plan.protocol.name}, "
        f"seed {plan.seed}, in {folder.path}.{note}\n"
        "In the window: F2 skips a page, F3 the rest of a block, F4 pauses, F5 recalibrates, "
        "Escape ends."
    )
    if display.timing_problem:
        terminal.warn(display.timing_problem)
    return Pages(stage, labelling, progress)


def _wait_for_models(labelling: Labelling, gaze: Gaze, remote: Remote, terminal: Terminal) -> Ready:
    start_s, told = time.perf_counter(), False
    while not (ready := labelling.ready()):
        waited_s = time.perf_counter() - start_s
        if gaze.failure:
            raise GazelabError(gaze.failure)
        if any(command.get("action") == "abort" for command in remote.take()):
            raise GazelabError("The session was ended before it had begun.")
        if waited_s > _LONGEST_START_S:
            raise GazelabError(
                f"The labelling process has not loaded its models in {_LONGEST_START_S:g} s; "
                "close other programs and start again, and reinstall gazelab if it recurs."
            )
        if waited_s > _SLOW_START_S and not told:
            told = True
            terminal.say("The models are still loading; Ctrl+C gives up.")
        time.sleep(0.01)
    return ready


def _open_display(options: Options) -> Display:
    if options.preview:
        return Preview(options.preview)
    if options.monitor is None:
        return Display()
    size_px = options.screen.width_px, options.screen.height_px
    pointer_is_gaze = devices.parse_address(options.address)[0] == "mouse"
    return open_window(size_px, options.monitor, keep_pointer=pointer_is_gaze)


def _run(plan: Plan, pages: Pages, calibrate: bool) -> None:
    stage, runner = pages.stage, Runner(plan, pages, calibrate)
    reason = "failed"
    with _stopping_on_signals(stage):
        try:
            runner.run()
            reason = "finished"
        except SessionEnded as ended:
            reason = ended.reason
        except GazelabError as error:
            raise GazelabError(
                f"{str(error).rstrip('.')}; the session has stopped, and "
                f"'gazelab resume {stage.folder.path}' goes on with it."
            ) from error
        finally:
            stage.log("end", reason=reason)
        runner.say_goodbye()


@contextmanager
def _stopping_on_signals(stage: Stage) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {
        number: signal.signal(number, lambda *_: setattr(stage, "ending", "interrupted"))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
