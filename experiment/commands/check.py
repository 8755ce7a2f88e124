"""`gazelab check`: every problem of a protocol, before a participant sits down."""

from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from experiment.scenarios.base import Materials
from experiment.session.history import History
from experiment.session.launch import run_session
from experiment.session.models import choose_models
from experiment.session.options import Options
from experiment.session.plan import Request, make_plan, make_style
from experiment.session.problems import find_problems
from experiment.session.stored import folder_stem
from experiment.session.terminal import Terminal
from experiment.settings.protocol import load_protocol
from experiment.settings.rig import Rig
from tracker import GazelabError

_DEFAULT_PX = (1920, 1080)
_SET_UP_S = 180
_BETWEEN_PAGES_S = 1


def main(args: Namespace) -> None:
    rig = Rig.find(args.rig)
    size = args.screen or rig.size_px or _DEFAULT_PX
    if problems := find_problems(args.protocol, args.passages, size):
        if len(problems) > 1:
            print("\n".join(problems))
            raise GazelabError(f"{len(problems)} problems, listed above; the first: {problems[0]}")
        raise GazelabError(problems[0])
    protocol = load_protocol(args.protocol, args.passages)
    materials = Materials(protocol.images, protocol.passages)
    plan = make_plan(materials, protocol, make_style(protocol, size, None), Request(0))
    choose_models(plan, args.model)
    screen, blocks = rig.screen(size), plan.blocks
    seconds = _SET_UP_S + sum(block.pages * (block.page_s + _BETWEEN_PAGES_S) for block in blocks)
    print(
        f"{protocol.name} is ready for a {size[0]}x{size[1]} screen: up to "
        f"{sum(block.pages for block in blocks)} pages, and about {seconds / 60:.0f} minutes."
    )
    if args.no_pictures:
        return
    out = args.out or Path("previews", folder_stem(protocol.name))
    # A rehearsal draws exactly what a participant sees, and runs a lab's own scenario to its end.
    options = Options(
        protocol, "sim", screen, seed=0, models=args.model, autopilot=True, preview=out
    )
    with TemporaryDirectory() as data:
        session = run_session(options, History(Path(data), "P"), Terminal(quiet=True), materials)
        if not session.complete:
            raise KeyboardInterrupt
    print(f"The screens of the first group are in {out.resolve()}")
