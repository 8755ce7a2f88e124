"""Turns a protocol and a seed into the blocks and pages of one session."""

import hashlib
import json
import secrets
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from experiment.scenarios.balance import balanced_orders
from experiment.scenarios.base import Block, Materials, PlannedBlock, Planning
from experiment.screens.canvas import Style
from experiment.settings.protocol import Protocol
from experiment.settings.texts import fill
from stimuli import StimulusError
from stimuli.areas import Size
from stimuli.fonts import check_drawable, default_font, load_font
from tracker.validation import Area

GROUPS = 10_000
"""A seed's last four digits are the counterbalancing group, so the seed alone fixes the pages."""


def fresh_seed(group: int) -> int:
    return secrets.randbelow(100_000) * GROUPS + group


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    seed: int
    blocks: Sequence[PlannedBlock]
    area: Area
    """Holds the stimuli of every block."""

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for block in self.blocks for label in block.labels))

    @property
    def checksum(self) -> str:
        contents = json.dumps([block.contents for block in self.blocks])
        return hashlib.sha256(contents.encode()).hexdigest()

    @property
    def needed_mb(self) -> float:
        """Room for the pictures, and for gaze at 150 Hz with every field of the device."""
        return 3 + sum(block.pages * (0.5 + 0.07 * block.page_s) for block in self.blocks)


class Request(NamedTuple):
    seed: int
    pages: int | None = None
    """Run exactly this many, shared among the blocks, with no practice."""
    day: int = 1
    seen: Collection[str] = ()
    """The stimuli of the participant's earlier sessions."""


def text_problems(protocol: Protocol) -> Iterator[str]:
    font = protocol.font or default_font()
    load_font(font, 10)
    for key, text in protocol.texts:
        try:
            whole = text if isinstance(text, str) else " ".join(text.values())
            check_drawable(whole, font, f"The text '{key}'")
        except StimulusError as error:
            yield str(error)


def make_style(protocol: Protocol, size_px: Size, stand_in: str | None) -> Style:
    if problem := next(text_problems(protocol), None):
        raise StimulusError(problem)
    banner = stand_in and fill(protocol.texts.simulated, why=stand_in)
    return Style(*size_px, protocol.texts, banner, protocol.font, protocol.background)


def make_plan(materials: Materials, protocol: Protocol, style: Style, request: Request) -> Plan:
    """Raises, before anything is recorded, if any page could not be shown."""
    group = request.seed % GROUPS
    orders = [list(range(len(protocol.block)))]
    if protocol.counterbalance_blocks:
        orders = balanced_orders(len(protocol.block))
    planned = []
    taken: set[str] = set()
    days_left = max(protocol.days - request.day + 1, 1)
    for place, index in enumerate(orders[group % len(orders)]):
        block = _cut_to(request.pages, protocol.block[index], place, len(protocol.block))
        random = Random(f"{request.seed} {index}")
        exact = request.pages is not None
        if block.pages:
            planning = Planning(
                materials,
                style,
                random,
                group,
                len(orders),
                index,
                exact,
                request.seen,
                taken,
                days_left,
            )
            planned.append(block.plan(planning))
    for problem in materials.unreadable():
        raise StimulusError(problem)
    return Plan(protocol, request.seed, planned, _area(planned, style))


def _area(blocks: Sequence[PlannedBlock], style: Style) -> Area:
    boxes = [box for block in blocks for box in block.stimulus_boxes or [style.stimulus_area]]
    return Area(
        min(box.x_px for box in boxes) / style.width_px,
        min(box.y_px for box in boxes) / style.height_px,
        max(box.right for box in boxes) / style.width_px,
        max(box.bottom for box in boxes) / style.height_px,
    )


def _cut_to(pages: int | None, block: Block, place: int, blocks: int) -> Block:
    if pages is None:
        return block
    share = pages // blocks + (place < pages % blocks)
    return block.model_copy(update={"pages": share, "practice_pages": 0})
