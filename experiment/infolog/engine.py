"""Scores and ranks the pictures of an index."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from classify.page import Floats
from experiment.infolog.index.deleting import delete
from experiment.infolog.index.encoders import Encoders
from experiment.infolog.index.facets import FACETS, with_time_facets
from experiment.infolog.index.scoring import SCORED, TextScorer, matrix
from experiment.infolog.index.store import Store
from stimuli.images import open_image
from tracker import GazelabError

LONGEST_QUERY = 2000
_AS_GOOD = 0.05
"""A copy that scores lower by more than this share may lack the very words that were asked for."""
_CLIP_COSINES = (0.15, 0.4)
"""Of a caption with an unrelated photo, and with one that it fits very well."""


class Hit(NamedTuple):
    id: int
    score: float
    folded: list[int]
    """The near-identical pictures that this one stands for."""


class Word(NamedTuple):
    text: str
    x_px: float
    y_px: float
    w_px: float
    h_px: float
    looked_ms: float


class Engine:
    items: pl.DataFrame
    """A row for each picture, in time order. Its number is the picture's id, until the index
    changes; its `key` lasts."""

    def __init__(self, index: Path) -> None:
        self.store = Store(index)
        self._encoders = Encoders(self.store.models)
        self._version = -1
        self.refresh()

    def refresh(self) -> bool:
        """Takes in what was added or deleted since. True if ids may have changed."""
        if (version := self.store.version) == self._version:
            return False
        rows = self.store.read([*FACETS, *SCORED])
        items = pl.DataFrame(rows.select(FACETS)).with_row_index("row")
        items = items.sort("taken", "path", nulls_last=True)
        self._rows = items["row"].to_numpy()
        self.items = with_time_facets(items.drop("row"))
        self._scorer = TextScorer(rows)
        self._images: NDArray[np.float32] | None = None
        self._version = version
        return True

    def text_scores(self, text: str, use_gaze: bool = True) -> Floats:
        """From 0 to about 1 for every picture, with NaN where there is nothing to go by."""
        if len(text) > LONGEST_QUERY:
            raise GazelabError(f"The query has over {LONGEST_QUERY:,} characters; shorten it.")
        if not text.strip() or self.items.is_empty():
            return np.full(self.items.height, np.nan)
        text = text.encode(errors="replace").decode()
        scores = self._scorer.scores(text, self._encoders.sentences([text])[0], use_gaze)
        scores = scores.take(self._rows)
        if (caption := self._encoders.caption(text)) is not None:
            low, high = _CLIP_COSINES
            scores = np.fmax(scores, (self._image_cosines(caption) - low) / (high - low))
        return np.asarray(scores)

    def image_scores(self, like: int | Path) -> Floats:
        """Every picture's cosine with one of them, or with any picture file."""
        if isinstance(like, Path):
            return self._image_cosines(self._encoders.image(open_image(like, 4096)))
        return self._image_cosines(self._image_vectors()[like])

    def rank(
        self,
        scores: Floats,
        allowed: NDArray[np.bool_] | None = None,
        limit: int = 100,
        fold: bool = True,
        use_gaze: bool = True,
    ) -> list[Hit]:
        """Best first, and of equals the latest. With gaze, the copy that was read leads a fold."""
        ids = np.flatnonzero(np.isfinite(scores) & (True if allowed is None else allowed))[::-1]
        ids = ids[np.argsort(-scores[ids], kind="stable")]
        if not fold:
            return [Hit(int(one), float(scores[one]), []) for one in ids[:limit]]
        groups = self.items["group"].gather(ids)
        best = groups.unique(maintain_order=True).head(limit)
        shown = pl.DataFrame({"id": ids, "group": groups}).filter(groups.is_in(best.implode()))
        read_ms = self.items["read_ms"].to_numpy()
        hits = []
        for members in shown.group_by("group", maintain_order=True).agg("id")["id"].to_list():
            top = float(scores[members[0]])
            rivals = [one for one in members if scores[one] >= top - _AS_GOOD * abs(top)]
            lead = max(rivals, key=read_ms.__getitem__) if use_gaze else members[0]
            hits.append(Hit(lead, top, [one for one in members if one != lead]))
        return hits

    def words(self, id: int) -> list[Word]:
        """In reading order, in pixels of the picture."""
        row = self.store.row(self.items["key"][id], ["text", "boxes", "looked_ms"])
        boxes = np.reshape(row["boxes"], (-1, 4)).tolist()
        found = zip(row["text"].split(), boxes, row["looked_ms"], strict=True)
        return [Word(text, x, y, w, h, looked_ms) for text, (x, y, w, h), looked_ms in found]

    def fixations(self, id: int) -> Floats:
        """Rows of onset_ms, duration_ms, x_px and y_px."""
        row = self.store.row(self.items["key"][id], ["fixations"])
        return np.array(row["fixations"], float).reshape(-1, 4)

    def thumbnail(self, id: int) -> bytes:
        """A JPEG file."""
        return self.store.thumbnail(self.items["digest"][id])

    def delete(self, ids: Iterable[int]) -> None:
        """For good, from the log too. A plain folder's files stay, but are not added again."""
        delete(self.store, [Path(self.items["path"][one]) for one in ids])
        self.refresh()

    def _image_cosines(self, vector: NDArray[np.float32]) -> Floats:
        if self.items.is_empty():
            return np.empty(0)
        return np.asarray(self._image_vectors() @ vector, float)

    def _image_vectors(self) -> NDArray[np.float32]:
        if self._images is None:
            rows = self.store.read(["key", "image"])
            # The store may have changed since `items` was read.
            numbers = {key: number for number, key in enumerate(rows["key"].to_pylist())}
            order = np.array([numbers.get(key, -1) for key in self.items["key"]])
            self._images = matrix(rows["image"].combine_chunks(), rows.num_rows)[order]
            self._images[order < 0] = np.nan
        return self._images
