"""`gazelab simulate`: a whole study of simulated participants, with no window."""

import itertools
from argparse import Namespace
from random import Random

from experiment.scenarios.base import Materials
from experiment.session.launch import Options, run_session
from experiment.session.plan import GROUPS
from experiment.session.stored import History
from experiment.session.terminal import Terminal
from experiment.settings.protocol import load_protocol
from tracker import Screen

_DISTANCE_MM = 600.0
_THESIS_PX, _THESIS_WIDTH_MM = (1280, 800), 320.0


def main(args: Namespace) -> None:
    protocol = load_protocol(args.protocol, args.passages)
    materials = Materials(protocol.images, protocol.passages)
    width, height = args.screen or _THESIS_PX
    mm_per_px = _THESIS_WIDTH_MM / _THESIS_PX[0]
    screen = Screen(width, height, width * mm_per_px, height * mm_per_px, _DISTANCE_MM)
    taken = {session.participant for session in History(args.data, "").everyone}
    names = (name for number in itertools.count(1) if (name := f"sim{number:02}") not in taken)
    for done, name in enumerate(itertools.islice(names, args.participants), 1):
        group = History(args.data, name).group(protocol.name, simulated=True)
        random = Random() if args.seed is None else Random(f"{args.seed} {name}")
        seed = random.randrange(100_000) * GROUPS + group
        options = Options(
            protocol, "sim", screen, seed=seed, pages=args.pages, models=args.model, autopilot=True
        )
        pages = 0
        for _ in range(protocol.days):
            session = run_session(
                options, History(args.data, name), Terminal(quiet=True), materials
            )
            if not session.complete:
                raise KeyboardInterrupt
            pages += session.pages
        print(f"{name} ({done} of {args.participants}): {pages} simulated pages")
    print(f"The simulated study is in {args.data.resolve()}")
