"""Finds all that is wrong with a protocol, where a session would stop at the first thing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from experiment.scenarios.base import Materials
from experiment.screens.canvas import Style
from experiment.session.plan import Request, make_plan, text_problems
from experiment.settings.base import SettingsError, plain_key, read_toml
from experiment.settings.protocol import Protocol, protocol_file, resolve_protocol
from stimuli import StimulusError
from stimuli.areas import Size
from tracker import GazelabError

_GROUPS = 24
"""Groups differ in their concepts and passages."""


def find_problems(name: str, passages: Path | None, size_px: Size) -> list[str]:
    problems: list[str] = []
    if protocol := _without_mistakes(protocol_file(name), passages, problems):
        _try_stimuli(protocol, size_px, problems)
    return list(dict.fromkeys(problems))


def _without_mistakes(path: Path, passages: Path | None, problems: list[str]) -> Protocol | None:
    """Faulty keys are noted and left out, so that the stimuli can still be checked."""
    content = read_toml(path)
    while True:
        try:
            return resolve_protocol(content, path, passages)
        except SettingsError as error:
            if problems and error.mistakes[0].place == ("block",):
                return None
            problems += [str(SettingsError(path, [mistake])) for mistake in error.mistakes]
            if not all(_remove(content, mistake.place) for mistake in error.mistakes[::-1]):
                return None


def _remove(content: Any, place: Sequence[str | int]) -> bool:
    if not place:
        return False
    if isinstance(content, dict):
        names = [name for name in content if plain_key(name) == plain_key(str(place[0]))]
    else:
        names = [place[0]] if isinstance(content, list) and place[0] in range(len(content)) else []
    if not names:
        return False
    if not _remove(content[names[-1]], place[1:]):
        del content[names[-1]]
    return True


def _try_stimuli(protocol: Protocol, size_px: Size, problems: list[str]) -> None:
    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except (GazelabError, StimulusError) as error:
            problems.append(str(error))

    font = None
    with noting():
        problems += text_problems(protocol)
        font = protocol.font
    style = Style(*size_px, protocol.texts, None, font, protocol.background)
    materials = Materials(protocol.images, protocol.passages)
    alone = [protocol.model_copy(update={"block": [block]}) for block in protocol.block]
    for block in protocol.block:
        with noting():
            problems.extend(block.problems(materials, style))
    for part in [protocol, *alone]:
        for group in range(_GROUPS):
            with noting():
                make_plan(materials, part, style, Request(group))
        if not problems:  # the blocks are tried alone only if one may hide another's problem
            break
    problems += materials.unreadable()
