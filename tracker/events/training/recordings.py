"""Gaze that experts have labelled sample by sample."""

import csv
import gzip
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.events.trace import Floats
from tracker.screen import Screen


class Recording(NamedTuple):
    participant: str
    screen: Screen
    samples: Floats
    labels: NDArray[np.str_]
    """A column for each expert."""


def read_recordings(study: Path) -> list[Recording]:
    """Reads study tables whose samples have the columns `expert_1` and `expert_2`."""
    by_page = defaultdict(list)
    with gzip.open(study / "samples.csv.gz", "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            by_page[row["participant"], row["page"]].append(row)
    recordings = []
    for page in csv.DictReader((study / "pages.csv").read_text(encoding="utf-8").splitlines()):
        rows = by_page[page["participant"], page["page"]]
        sizes_mm = (float(page[name]) for name in ("screen_w_mm", "screen_h_mm", "distance_mm"))
        screen = Screen(int(page["screen_w_px"]), int(page["screen_h_px"]), *sizes_mm)
        samples = [[float(row[name] or "nan") for name in ("t_ms", "x_px", "y_px")] for row in rows]
        labels = [[row["expert_1"], row["expert_2"]] for row in rows]
        recordings.append(
            Recording(page["participant"], screen, np.array(samples), np.array(labels))
        )
    return recordings
