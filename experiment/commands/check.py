"""`gazelab check`: every problem of a protocol, before a participant sits down."""

from argparse import Namespace

from experiment.scenarios.base import Materials
from experiment.session.plan import Request, make_plan, make_style
from experiment.settings.protocol import load_protocol
from experiment.settings.rig import Rig
from stimuli import StimulusError
from tracker import GazelabError

_DEFAULT_PX = (1920, 1080)
_GROUPS = 24
_SET_UP_S = 180
_BETWEEN_PAGES_S = 1


def main(args: Namespace) -> None:
    protocol = load_protocol(args.protocol, args.passages)
    size = args.screen or Rig.find(args.rig).size_px or _DEFAULT_PX
    style, materials = (
        make_style(protocol, size, None),
        Materials(protocol.images, protocol.passages),
    )
    problems = [problem for block in protocol.block for problem in block.problems(materials, style)]
    plans = []
    for group in range(_GROUPS):  # groups differ in their concepts and passages
        try:
            plans.append(make_plan(materials, protocol, style, Request(group)))
        except (GazelabError, StimulusError) as error:
            problems.append(str(error))
    if problems := list(dict.fromkeys(problems)):
        if len(problems) > 1:
            print("\n".join(problems))
            raise GazelabError(f"{len(problems)} problems, listed above; the first: {problems[0]}")
        raise GazelabError(problems[0])
    blocks = plans[0].blocks
    seconds = _SET_UP_S + sum(block.pages * (block.page_s + _BETWEEN_PAGES_S) for block in blocks)
    print(
        f"{protocol.name} is ready for a {size[0]}x{size[1]} screen: up to "
        f"{sum(block.pages for block in blocks)} pages, and about {seconds / 60:.0f} minutes."
    )
