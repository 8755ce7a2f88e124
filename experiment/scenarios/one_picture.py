"""What the scenarios that show one picture a page have in common."""

from itertools import chain, islice
from typing import Any

from classify.page import IMAGE
from experiment.scenarios.base import Block, PlannedBlock, Planning
from experiment.screens.canvas import Canvas
from stimuli.areas import Box
from stimuli.scenes import Picture
from tracker.errors import GazelabError


class PlannedPictures(PlannedBlock):
    """Everybody gets the same pictures, none twice in a session, and new ones while they last."""

    def __init__(self, settings: Block, planning: Planning, room: Box) -> None:
        super().__init__(settings)
        self.style = planning.style
        self.source = source = planning.materials.pictures
        self._centre, self._room = room.centre, (room.w_px, room.h_px)
        new = (one for one in source if one.name not in planning.seen)
        old = (one for one in source if one.name in planning.seen)
        free = (one for one in chain(new, old) if one.name not in planning.taken)
        chosen = list(islice(free, self.pages))
        if len(chosen) < self.pages:
            raise GazelabError(
                f"{settings.scenario} needs {self.pages} pictures, practice included, and "
                f"{source.title} has {len(chosen)} for it; add some, or lower pages."
            )
        planning.taken.update(picture.name for picture in chosen)
        source.load(chosen, self._room)
        self.pictures = chosen[: settings.pages]
        self.practice = chosen[settings.pages :]

    def box(self, picture: Picture) -> Box:
        width, height = self.source.size(picture, self._room)
        x_px, y_px = self._centre
        return Box(round(x_px - width / 2), round(y_px - height / 2), width, height)

    def aoi(self, picture: Picture) -> dict[str, Any]:
        return {"aoi": IMAGE, **self.box(picture)._asdict()}

    def paste(self, canvas: Canvas, picture: Picture) -> None:
        canvas.picture.paste(self.source.draw(picture, self._room), self.box(picture)[:2])
