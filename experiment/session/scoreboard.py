"""Each page's labels and the running scores, in words for the operator."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from classify.page import Label, Page, Truth
from classify.scores import score_fairly


@dataclass
class Finished:
    """A page that has ended."""

    name: str
    title: str
    page: Page
    truth: Truth
    giveaway: int | None
    scored: bool
    end_s: float
    ended_at: float
    """By `perf_counter`, even if the session's clock is virtual."""
    remake: Callable[[], Page]
    """The page, with any samples that have arrived since."""
    scene: int | None
    labels: list[Label] = field(default_factory=list)


class Scoreboard:
    def __init__(self) -> None:
        self._images = [np.empty((0, 4))]
        self._hits: dict[str, list[bool]] = {}

    def add(self, finished: Finished) -> str:
        lines = [finished.title, *self._image_lines(finished)]
        lines += [self._page_line(one, finished) for one in finished.labels if one.aoi is None]
        return "\n    ".join(lines)

    def _image_lines(self, finished: Finished) -> list[str]:
        images = [label for label in finished.labels if label.label == "target"]
        if not images:
            return []
        given = np.array([(label.prediction, label.probability) for label in images], float)
        lines = [f"TC+ {int(given[:, 0].sum())} of {len(images)} [{images[0].model}]"]
        if finished.scored and "target" in finished.truth:
            ending = np.arange(len(images)) == finished.giveaway
            self._images.append(np.column_stack([finished.truth["target"], given, ending]))
            so_far = score_fairly(*np.concatenate(self._images).T)
            lines += [f"so far, {title}: {scores}" for title, scores in so_far.items()]
        return lines

    def _page_line(self, label: Label, finished: Finished) -> str:
        if label.probabilities is None:
            spread = " ({:.1f} to {:.1f})".format(*label.interval) if label.interval else ""
            return f"{label.label}: {float(label.prediction):.1f}{spread} [{label.model}]"
        ranked = sorted(label.probabilities.items(), key=lambda pair: -pair[1])
        line = f"{label.label}: " + ", ".join(f"{name} {chance:.0%}" for name, chance in ranked)
        if finished.scored and (truth := finished.truth.get(label.label)) is not None:
            hits = self._hits.setdefault(label.label, [])
            hits.append(str(truth) == str(label.prediction))
            line += f"; was {truth}; {sum(hits)} of {len(hits)} right so far"
        return f"{line} [{label.model}]"
