"""Plans a new or an interrupted session, and checks all of it before anything starts."""

from dataclasses import replace
from typing import Any

from experiment.privacy.holdings import refuse_withdrawn_model
from experiment.scenarios.base import Materials
from experiment.session import stored
from experiment.session.conduct import OtherGaze, conduct
from experiment.session.fingerprints import changed, fingerprints
from experiment.session.folder import SessionFolder
from experiment.session.history import History, starting
from experiment.session.models import choose_models, model_contents
from experiment.session.options import Options
from experiment.session.plan import GROUPS, Plan, Request, fresh_seed, make_plan, make_style
from experiment.session.progress import check_resumable
from experiment.session.terminal import Terminal
from tracker import GazelabError
from tracker.recording.folders import require_room

_ROOM_TO_RESUME_MB = 10


def run_session(
    options: Options, history: History, terminal: Terminal, materials: Materials | None = None
) -> stored.Session:
    """Returns the session as stored, whether it was finished or ended early."""
    materials = materials or Materials(options.protocol.images, options.protocol.passages)
    for model in options.models:
        refuse_withdrawn_model(model, history.data)
    try:
        return _run(options, history, terminal, materials)
    except OtherGaze as other:
        # Only a stand-in is ever connected to twice: its session has another banner and group.
        return _run(replace(options, found_stand_in=other.stand_in), history, terminal, materials)


def _run(
    options: Options, history: History, terminal: Terminal, materials: Materials
) -> stored.Session:
    protocol, screen = options.protocol, options.screen
    stand_in = None if options.preview else options.stand_in
    style = make_style(protocol, (screen.width_px, screen.height_px), stand_in)
    folder = None
    while not folder:
        # Planning can be slow, so it is done outside the lock, and again if another session has
        # taken the group meanwhile.
        wanted = _request(options, history)
        request = wanted._replace(seed=fresh_seed(wanted.seed)) if options.seed is None else wanted
        plan = make_plan(materials, protocol, style, request)
        details = _details(options, plan, request, materials)
        models = model_contents(plan, choose_models(plan, options.models))
        with starting(history.data):
            history = History(history.data, history.participant)
            if _request(options, history) == wanted:
                folder = SessionFolder.create(history, screen, details, models, plan.needed_mb)
    folder.keeps_pictures = not options.preview  # a rehearsal is thrown away
    return conduct(options, plan, style, folder, history, terminal)


def _request(options: Options, history: History) -> Request:
    """All that the plan takes from the history. Unless a seed was given, it is just the group."""
    name, simulated = options.protocol.name, options.stand_in is not None
    earlier = history.like(simulated)
    return Request(
        history.group(name, simulated) if options.seed is None else options.seed,
        options.pages,
        1 + sum(session.complete and session.protocol_name == name for session in earlier),
        sorted({stimulus for session in earlier for stimulus in session.stimuli}),
    )


def _details(
    options: Options, plan: Plan, request: Request, materials: Materials
) -> dict[str, Any]:
    return {
        "simulated": options.stand_in is not None,
        "stand_in": options.found_stand_in,
        "tracker": options.address,
        "autopilot": options.autopilot,
        "seed": request.seed,
        "group": request.seed % GROUPS,
        "pages": options.pages,
        "plan_checksum": plan.checksum,
        "fingerprints": fingerprints(plan, materials),
        "calibrate": options.calibrate,
        "human_pace": options.human_pace,
        "monitor": options.monitor,
        "rig": options.rig.model_dump(mode="json"),
        "protocol": options.protocol.model_dump(mode="json"),
        "seen": request.seen,
        "credits": materials.credits,
    } | ({"day": request.day} if options.protocol.days > 1 else {})


def resume_session(session: stored.Session, options: Options, terminal: Terminal) -> stored.Session:
    protocol, header, data = options.protocol, session.header, session.path.parent
    mixed = GazelabError(
        f"{session.path} would mix real and simulated pages; resume it as it was started."
    )
    if (options.stand_in is not None) != session.simulated:
        raise mixed
    style = make_style(
        protocol, (options.screen.width_px, options.screen.height_px), options.stand_in
    )
    request = Request(header["seed"], header["pages"], header["day"], header["seen"])
    materials = Materials(protocol.images, protocol.passages)
    plan = make_plan(materials, protocol, style, request)
    which = changed(header.get("fingerprints", {}), fingerprints(plan, materials))
    if which or plan.checksum != header["plan_checksum"]:
        raise GazelabError(
            f"The stimuli of {session.path} have changed since it began{which and f' ({which})'}, "
            "so its pages would differ; put them back as they were."
        )
    require_room(session.path, _ROOM_TO_RESUME_MB)
    with starting(data):
        history = History(data, session.participant)
        if len(stored.parts(session.path)) != len(session.parts):
            raise GazelabError(f"{session.path} has just been resumed by another program.")
        check_resumable(session, history)
        folder = SessionFolder(session.path, header)
    try:
        return conduct(options, plan, style, folder, history, terminal)
    except OtherGaze:
        raise mixed from None
