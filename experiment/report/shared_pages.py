"""Heat maps of the pages that several participants saw alike, pixel for pixel."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from classify.page import Floats
from experiment.report.document import Document
from experiment.report.measures import Viewing
from experiment.report.sittings import Sitting
from experiment.report.viewer import open_picture, sigma_deg, sigma_text
from stimuli.heat import heat_map
from tracker import Screen

_MOST_SHOWN = 12


@dataclass
class _Shared:
    path: Path
    title: str
    screen: Screen
    sigma_deg: float
    gaze: dict[str, list[Floats]] = field(default_factory=dict)
    """By participant: x_px, y_px and weight."""


class SharedPages:
    def __init__(self) -> None:
        self._pages: dict[tuple[bytes, str | None, Screen], _Shared] = {}

    def add(self, sitting: Sitting, seen: Sequence[Viewing]) -> None:
        for one in seen:
            path, screen = sitting.pictures.get(one.row["page"]), one.page.screen
            if not (path and screen and one.entry.scored and len(one.fixations) and path.is_file()):
                continue
            title = ", ".join(str(x) for x in (one.row.get("stimulus"), one.task) if x)
            shared = self._pages.setdefault(
                (hashlib.sha256(path.read_bytes()).digest(), one.task, screen),
                _Shared(path, title or path.stem, screen, sigma_deg(one)),
            )
            weights = np.ones(len(one.fixations)) if one.weights is None else one.weights
            gaze = np.column_stack([one.fixations[:, 2:], np.nan_to_num(weights)])
            shared.gaze.setdefault(sitting.participant, []).append(gaze)

    def add_to(self, document: Document) -> None:
        document.section("Shared pages")
        pages = [page for page in self._pages.values() if len(page.gaze) > 1]
        pages.sort(key=lambda page: -len(page.gaze))
        if len(pages) > _MOST_SHOWN:
            document.paragraph(f"The {_MOST_SHOWN} most seen of {len(pages):,} shared pages.")
        for page in pages[:_MOST_SHOWN]:
            if not (picture := open_picture(page.path)):
                continue
            each = [np.concatenate(parts) for parts in page.gaze.values()]
            gaze = np.concatenate([rows / (1, 1, rows[:, 2].sum() or 1) for rows in each])
            scale = np.divide(picture.size, (page.screen.width_px, page.screen.height_px))
            sigma_px = page.sigma_deg * page.screen.px_per_deg * scale[0]
            document.figure(
                heat_map(picture, gaze[:, :2] * scale, gaze[:, 2], sigma_px),
                f"{page.title}: fixation time of {len(each)} participants, who count equally "
                f"(\u03c3 {sigma_text(page.sigma_deg, page.screen)}).",
            )
