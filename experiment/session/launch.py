"""Checks everything, starts the processes and the window, and takes them down again."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from classify.models.files import read_model_file, starting_model
from experiment.display import Display, Monitor
from experiment.participant.autopilot import SimulatedParticipant
from experiment.scenarios.base import Materials
from experiment.screens.canvas import Style
from experiment.session import stored
from experiment.session.folder import SessionFolder
from experiment.session.labelling import Labelling
from experiment.session.messages import Start
from experiment.session.pages import Pages
from experiment.session.plan import GROUPS, Plan, Request, fresh_seed, make_plan, make_style
from experiment.session.runner import Runner
from experiment.session.stage import SessionEnded, Stage
from experiment.session.stored import History
from experiment.session.terminal import Terminal
from experiment.settings.protocol import Protocol
from experiment.settings.rig import Rig
from tracker import Gaze, GazelabError, Screen, devices
from tracker.acquisition.client import LiveGaze
from tracker.acquisition.virtual import VirtualGaze


@dataclass(frozen=True)
class Options:
    protocol: Protocol
    address: str
    screen: Screen
    monitor: Monitor | None = None
    """None runs with no window."""
    rig: Rig = field(default_factory=Rig)
    seed: int | None = None
    pages: int | None = None
    models: Sequence[Path] = ()
    calibrate: bool = True
    autopilot: bool = False
    human_pace: bool = False

    @property
    def simulated_eyes(self) -> bool:
        return devices.parse_address(self.address)[0] == "sim"

    @property
    def virtual_clock(self) -> bool:
        return self.simulated_eyes and self.autopilot and not self.human_pace

    @property
    def stand_in(self) -> str | None:
        """Why the session is not data from a person, if it is not."""
        reasons = [devices.stand_in(self.address), "autopilot" if self.autopilot else None]
        return ", ".join(filter(None, reasons)) or None


def run_session(
    options: Options, history: History, terminal: Terminal, materials: Materials | None = None
) -> stored.Session:
    """Returns the session as stored, whether it was finished or ended early."""
    protocol, screen = options.protocol, options.screen
    seed = options.seed
    if seed is None:
        seed = fresh_seed(history.group(protocol.name, options.stand_in is not None))
    style = make_style(protocol, (screen.width_px, screen.height_px), options.stand_in)
    materials = materials or Materials(protocol.images, protocol.passages)
    earlier = history.like(options.stand_in is not None)
    seen = sorted({stimulus for session in earlier for stimulus in session.stimuli})
    day = 1 + sum(s.complete and s.protocol_name == protocol.name for s in earlier)
    plan = make_plan(materials, protocol, style, Request(seed, options.pages, day, seen))
    details = {
        "simulated": options.stand_in is not None,
        "tracker": options.address,
        "autopilot": options.autopilot,
        "seed": seed,
        "group": seed % GROUPS,
        "pages": options.pages,
        "calibrate": options.calibrate,
        "rig": options.rig.model_dump(),
        "protocol": protocol.model_dump(mode="json"),
        "seen": seen,
        "credits": materials.credits,
    } | ({"day": day} if protocol.days > 1 else {})
    models = _choose_models(plan, options.models)
    folder = SessionFolder.create(history, screen, details, models, plan.needed_mb)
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
    try:
        with running:
            _run(plan, pages, options.calibrate)
    finally:
        folder.close()
    return stored.Session(folder.path)


def _choose_models(plan: Plan, given: Sequence[Path]) -> dict[str, Path]:
    models = {label: starting_model(label) for label in plan.labels}
    for path in given:
        label = read_model_file(path)["label"]
        if label not in models:
            raise GazelabError(
                f"The model {path} predicts {label}, which {plan.protocol.name} has no use for; "
                f"give one for {' or '.join(models)}."
            )
        models[label] = path
    return models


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
    gaze: Gaze = (VirtualGaze if options.virtual_clock else LiveGaze)(
        address, options.screen, folder.part
    )
    stack.enter_context(gaze)
    earlier = [session.path for session in history.like(simulated)]
    start = Start(stored.Session(folder.path).models, earlier, plan.protocol.learn_from_truth)
    labelling = Labelling(start, folder, terminal, options.virtual_clock and not options.monitor)
    stack.callback(labelling.close)
    gaze.wait_for_samples()
    display = _open_display(options)
    stack.callback(display.close)
    if display.place:
        gaze.send(display.place)
    memories = labelling.wait_until_ready().memories

    participant = None
    if options.autopilot or options.simulated_eyes:
        participant = SimulatedParticipant(
            gaze,
            plan.seed,
            folder.header["session"],
            answers=options.autopilot,
            steers_eyes=options.simulated_eyes,
            hurried=not (options.simulated_eyes or options.human_pace),
        )
    stage = Stage(display, gaze, style, folder, terminal, participant)
    stage.each_frame.append(lambda f: labelling.poll(f.samples[-1].t_s if f.samples else None))
    stage.log("start", frame_s=display.frame_s, window=display.place, memories=memories)
    note = f" SIMULATED: {options.stand_in}." if simulated else ""
    terminal.say(
        f"Session {folder.header['session']} of {history.participant}: {plan.protocol.name}, "
        f"seed {plan.seed}, in {folder.path}.{note}\n"
        "In the window: F2 skips a page, F3 the rest of a block, F5 recalibrates, Escape ends."
    )
    return Pages(stage, labelling)


def _open_display(options: Options) -> Display:
    if options.monitor is None:
        return Display()
    try:
        from experiment.display.window import PsychoPyDisplay

        size_px = options.screen.width_px, options.screen.height_px
        pointer_is_gaze = devices.parse_address(options.address)[0] == "mouse"
        return PsychoPyDisplay(size_px, options.monitor, keep_pointer=pointer_is_gaze)
    except Exception as error:  # whatever the graphics driver or a missing library raises
        raise GazelabError(
            f"The window cannot be opened ({type(error).__name__}: {error}); install the "
            "graphics driver, and the OpenGL libraries that start.py names."
        ) from error


def _run(plan: Plan, pages: Pages, calibrate: bool) -> None:
    stage, runner = pages.stage, Runner(plan, pages, calibrate)
    reason = "failed"
    with _stopping_on_signals(stage):
        try:
            runner.run()
            reason = "finished"
        except SessionEnded as ended:
            reason = ended.reason
        finally:
            stage.log("end", reason=reason)
        runner.say_goodbye()


@contextmanager
def _stopping_on_signals(stage: Stage) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {
        number: signal.signal(number, lambda *_: setattr(stage, "stop_requested", True))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
