"""Plans a new or an interrupted session, and checks all of it before anything starts."""

from experiment.scenarios.base import Materials
from experiment.session import stored
from experiment.session.conduct import conduct
from experiment.session.folder import SessionFolder
from experiment.session.history import History
from experiment.session.models import choose_models, model_contents
from experiment.session.options import Options
from experiment.session.plan import GROUPS, Request, fresh_seed, make_plan, make_style
from experiment.session.terminal import Terminal
from tracker import GazelabError
from tracker.recording.folders import require_room

_ROOM_TO_RESUME_MB = 10


def run_session(
    options: Options, history: History, terminal: Terminal, materials: Materials | None = None
) -> stored.Session:
    """Returns the session as stored, whether it was finished or ended early."""
    protocol, screen = options.protocol, options.screen
    seed = options.seed
    if seed is None:
        seed = fresh_seed(history.group(protocol.name, options.stand_in is not None))
    stand_in = None if options.preview else options.stand_in
    style = make_style(protocol, (screen.width_px, screen.height_px), stand_in)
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
        "plan_checksum": plan.checksum,
        "calibrate": options.calibrate,
        "human_pace": options.human_pace,
        "monitor": options.monitor,
        "rig": options.rig.model_dump(mode="json"),
        "protocol": protocol.model_dump(mode="json"),
        "seen": seen,
        "credits": materials.credits,
    } | ({"day": day} if protocol.days > 1 else {})
    models = model_contents(plan, choose_models(plan, options.models))
    folder = SessionFolder.create(history, screen, details, models, plan.needed_mb)
    folder.keeps_pictures = not options.preview  # a rehearsal is thrown away
    return conduct(options, plan, style, folder, history, terminal)


def resume_session(
    session: stored.Session, options: Options, history: History, terminal: Terminal
) -> stored.Session:
    protocol, header = options.protocol, session.header
    style = make_style(
        protocol, (options.screen.width_px, options.screen.height_px), options.stand_in
    )
    request = Request(header["seed"], header["pages"], header["day"], header["seen"])
    plan = make_plan(Materials(protocol.images, protocol.passages), protocol, style, request)
    if plan.checksum != header["plan_checksum"]:
        raise GazelabError(
            f"The images or passages of {session.path} have changed since it began, so its pages "
            "would differ; put them back as they were."
        )
    require_room(session.path, _ROOM_TO_RESUME_MB)
    return conduct(options, plan, style, SessionFolder(session.path, header), history, terminal)
