"""What the three image-search scenarios of Hajimirza (2012, section 4.4) have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from math import lcm
from typing import Literal, NamedTuple, Self

import numpy as np
from PIL.Image import Image
from pydantic import model_validator

from experiment.scenarios.base import Block, PlannedBlock, Planning, Trial
from experiment.screens.canvas import ACCENT, DISABLED, FAINT, Canvas
from experiment.screens.common import GO_KEYS, Choice, view_with_buttons
from experiment.screens.view import Button, Search, View
from experiment.session.pages import OpenPage, Pages, Stimulus
from experiment.session.stage import Stage
from experiment.settings.base import LocalPath, key
from experiment.settings.texts import fill
from stimuli.areas import Box, ImageArea
from stimuli.fonts import check_drawable, default_font
from stimuli.grid import Dealer, grid_cells, image_areas, paste_grid
from stimuli.images import Item, open_image, square
from tracker.errors import GazelabError, suggest


class SearchBlock(Block):
    columns: int = key(6, "Images across the page.", ge=1, le=20)
    rows: int = key(4, "Images down the page.", ge=1, le=20)
    targets: int = key(5, "Images of the concept on each page.", ge=1)
    concept: str | None = key(None, "What is searched for; otherwise counterbalanced.", "bird")
    example: LocalPath | None = key(None, "Shows the concept; otherwise drawn.", "example.jpg")

    @model_validator(mode="after")
    def _room_for_others(self) -> Self:
        if self.targets >= self.columns * self.rows:
            raise ValueError(
                f"targets = {self.targets} fills a grid of {self.columns} by {self.rows}; lower it"
            )
        return self


class SearchPage(NamedTuple):
    index_in_block: int
    areas: Sequence[ImageArea]
    view: View


class PlannedSearch(PlannedBlock):
    labels = ("target",)
    goal: Literal["best", "some", "all"]
    needs_truth = True
    """Whether the scenario itself has to know which images are targets."""

    def __init__(self, settings: SearchBlock, planning: Planning) -> None:
        super().__init__(settings)
        self.style = planning.style
        self._images = planning.materials.images
        self._cells = grid_cells(self.style.stimulus_area, settings.columns, settings.rows)
        self.concept = self._choose_concept(settings, planning)
        name = self.style.texts.concept_name(self.concept)
        check_drawable(name, self.style.font or default_font(), f"The concept '{name}'")
        dealer = Dealer(self._images, planning.random)
        dealer.check(self.concept, len(self._cells), settings.targets)
        self._example: Image | None = None
        without = None
        if settings.example:
            side = self.style.px(44)
            self._example = square(open_image(settings.example, side), side, "pad")
        elif self._images.concepts:
            item, spare = dealer.example(self.concept, settings.targets)
            self._example = self._images.tile(item.name, self.style.px(44))
            without = item if spare else None
        self.deals: list[list[Item]] = [
            dealer.deal(self.concept, len(self._cells), settings.targets, without)
            for _ in range(self.pages)
        ]
        side = self._cells[0].w_px
        self._images.load((item.name, side) for deal in self.deals for item in deal)

    @property
    @abstractmethod
    def instructions(self) -> str: ...

    @abstractmethod
    def prepare(
        self, page: SearchPage, stage: Stage
    ) -> tuple[Sequence[View], Callable[[OpenPage], None]]:
        """Any further views that the page needs, and what runs while it is shown."""

    @property
    def contents(self) -> object:
        return self.concept, self.deals

    @property
    def stimulus_boxes(self) -> Sequence[Box]:
        return self._cells

    def introduce(self, stage: Stage) -> None:
        style, texts = self.style, self.style.texts
        stage.tell("instructions", texts.search_title, self.instructions)

        def draw(canvas: Canvas) -> None:
            x_px, y_px = style.centre
            title = fill(texts.concept_title, concept=texts.concept_name(self.concept))
            canvas.line(title, (x_px, y_px - style.px(30 if self._example else 0)), 4.6, bold=True)
            if self._example:
                half = self._example.width // 2
                canvas.picture.paste(self._example, (round(x_px) - half, round(y_px) - half))
                canvas.line(texts.concept_example, (x_px, y_px + style.px(27)), 2.6, FAINT)

        stage.ask(view_with_buttons(style, "concept", draw, Choice("next", texts.next)))

    def trial(self, index: int, pages: Pages) -> Trial:
        items = self.deals[index]
        areas = image_areas(items, self._cells, self.concept, pages.progress.shown)
        next_box = self.style.button_box()

        def paint() -> Image:
            with self.style.canvas() as canvas:
                paste_grid(canvas.picture, self._images, items, self._cells)
                if self.goal != "best":
                    colour = ACCENT if self.goal == "some" else DISABLED
                    canvas.button(next_box, self.style.texts.next, colour)
            return canvas.picture

        buttons = {"next": Button(next_box, GO_KEYS)} if self.goal == "some" else {}
        view = View("grid", paint, buttons, Search(areas, self.concept, self.goal))
        aois = [
            {"aoi": number, **area.box._asdict()}
            | {name: getattr(area, name) for name in ("item", "concept", "showing", "target")}
            for number, area in enumerate(areas, 1)
        ]
        truth = {"target": np.array([area.target for area in areas], float)}
        stimulus = Stimulus(view, aois, {"stimulus": self.concept, "concept": self.concept}, truth)
        more_views, play = self.prepare(SearchPage(index, areas, view), pages.stage)

        def run() -> None:
            with pages.show(stimulus) as page:
                play(page)

        return Trial([view, *more_views], self.style.centre, run)

    def _choose_concept(self, settings: SearchBlock, planning: Planning) -> str:
        concepts, title = self._images.concepts, self._images.title
        if not concepts:
            if self.needs_truth:
                raise GazelabError(
                    f"{settings.scenario} has to know the targets; sort {title} into a folder "
                    "for each concept."
                )
            if not settings.concept:
                raise GazelabError(
                    f"{title} has no folder for each concept; sort the images into such folders, "
                    "or set the block's concept to label them without knowing the truth."
                )
            return settings.concept
        if settings.concept is None:
            # The extra step keeps concepts from pairing with the same block order every time.
            step = planning.group // lcm(planning.orders, len(concepts))
            return concepts[(planning.group + step + planning.block) % len(concepts)]
        for concept in (settings.concept, *concepts):
            if concept in concepts and concept.casefold() == settings.concept.strip().casefold():
                return concept
        raise GazelabError(
            f"There is no concept '{settings.concept}' in {title}; "
            f"{suggest(settings.concept, concepts)}"
        )
