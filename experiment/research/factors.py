"""Saliency and similarity of a study's images."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations_with_replacement
from math import comb
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from joblib import cpu_count
from PIL import Image
from threadpoolctl import ThreadpoolController

from classify.features.visits import find_visits
from classify.page import Floats, Page
from classify.quality import left_out
from classify.similarity_ratings import SCALES, class_means, find_ratings, read_ratings
from classify.study.pages import Entry
from classify.study.tables import KEY
from experiment.export.sources import DAMAGE, Source, describe_damage
from experiment.report.methods import counted
from experiment.report.sittings import Sitting, sittings
from experiment.report.viewer import open_picture
from experiment.session.stored import Session
from stimuli import saliency, similarity
from stimuli.areas import Box
from tracker import GazelabError

_MOST_THREADS = 8
_ENOUGH_RATED = 0.5
"""Of the pairs of images that shared a page. With fewer, most visits would have no similarity."""


class Shown(NamedTuple):
    """A page's picture, and the images on it."""

    picture: Image.Image
    boxes: list[Box]
    visible: Floats
    """For each AOI, 1, or NaN if it lies off the picture."""

    def saliency_map(self) -> saliency.Map:
        return saliency.saliency_map(saliency.images_alone(self.picture, self.boxes))


def has_images(page: Page) -> bool:
    return len(page.aois) > 1 and not (page.words or page.frame)


def as_shown(page: Page, path: Path | None) -> Shown | None:
    """None if the picture is missing or damaged."""
    if (picture := open_picture(path)) is None:
        return None
    if page.screen and picture.size != (size := (page.screen.width_px, page.screen.height_px)):
        picture = picture.resize((round(size[0]), round(size[1])))
    first = page.boxes[:, :2].round().clip(0, picture.size)
    sides = (page.boxes[:, :2] + page.boxes[:, 2:]).round().clip(0, picture.size) - first
    places = np.hstack([np.minimum(first, np.subtract(picture.size, 1)), sides.clip(min=1)])
    boxes = [Box(*place) for place in places.astype(int).tolist()]
    return Shown(picture, boxes, np.where(sides.all(axis=1), 1, np.nan))


class Factors:
    """Measures a study's pages. Similarity is either rated throughout, or from content."""

    def __init__(self, source: Source, ratings: Path | None) -> None:
        self.class_means: pl.DataFrame | None = None
        """The ratings in use. Without them, similarity is computed from the pictures."""
        self._source = source
        self._means: similarity.ConceptMeans = {}
        self._content = similarity.ContentPairs()
        self._pools = ThreadpoolController()
        self._remarks: list[str] = []
        self._pages = self._pictured = self._pairs = self._rated = 0
        if path := ratings or _ratings_of(source):
            try:
                self._use(path)
            except GazelabError as error:
                if ratings:
                    raise
                self._remarks.append(f"The similarity ratings are not used. {error}")

    def _use(self, path: Path) -> None:
        lower = pl.col("concept_a", "concept_b").str.to_lowercase()
        means = class_means(read_ratings(path, self._remarks.append).with_columns(lower))
        rows = means.select("concept_a", "concept_b", *SCALES).iter_rows()
        grades = {(a, b): (main, background) for a, b, main, background in rows}
        pairs = _concept_pairs(self._source)
        rated = pairs.keys() & grades.keys()
        covered = sum(pairs[pair] for pair in rated)
        if not covered:
            raise GazelabError(f"{path} rates none of the pairs of concepts that shared a page.")
        if covered < _ENOUGH_RATED * pairs.total():
            raise GazelabError(
                f"{path} covers only {covered:,} of the {pairs.total():,} pairs of images that "
                f"shared a page; collect ratings until they cover {_ENOUGH_RATED:.0%}."
            )
        if len({grades[pair] for pair in rated}) < 2:
            raise GazelabError(f"{path} grades all pairs alike; collect more ratings.")
        self.class_means, self._means = means, grades

    @property
    def origin(self) -> str:
        return "rated" if self._means else "from image content"

    def notes(self) -> list[str]:
        """Which similarity the pages so far got, and what they lacked."""
        notes = list(self._remarks)
        if self._means:
            notes.append(
                "Similarity is rated: people's mean grade for the two images' concepts. The "
                f"ratings cover {self._rated:,} of the {self._pairs:,} pairs that shared a page."
            )
        elif self._pictured:
            notes.append(
                "Similarity is computed from image content, as no ratings apply: colours and edges "
                "of the centre stand in for the main concept, and of the border for the background."
            )
        if lacking := self._pages - self._pictured:
            unknown = "saliency is" if self._means else "saliency and similarity are"
            notes.append(
                f"There is no picture for {lacking:,} of {counted(self._pages, 'page')}, "
                f"so their {unknown} unknown."
            )
        return notes

    def entries(self) -> Iterator[Entry]:
        """As `Source.entries`, with factors."""
        tables = self._source.tables
        if tables is not None and not self._means and "picture" not in tables["pages"].columns:
            return self._source.entries()
        found = (entry for one in readable(self._source) for entry in self.of_sitting(one))
        if tables is None:
            return found
        return iter(sorted(found, key=lambda e: (e.participant, e.row.get("order") or 0)))

    def of_sitting(self, sitting: Sitting) -> list[Entry]:
        own = list(sitting.entries())
        grids = [index for index, entry in enumerate(own) if has_images(entry.page)]
        concepts = {}
        if self._means:
            concepts = {(r["page"], r["aoi"]): r.get("concept") for r in sitting.rows("aois")}

        def measure(index: int) -> tuple[Floats | None, Floats | None]:
            page, name = own[index].page, own[index].row["page"]
            named = [_plain(concepts.get((name, aoi))) for aoi in page.aois]
            return self._measure(page, sitting.pictures.get(name), named)

        # Decoding and arithmetic release the interpreter's lock, and threads share the descriptors.
        with self._pools.limit(limits=1), ThreadPoolExecutor(_threads()) as pool:
            for index, (salient, pairs) in zip(grids, pool.map(measure, grids), strict=True):
                self._count(own[index].page, salient, pairs)
                own[index] = own[index]._replace(factors=_factors(own[index].page, salient, pairs))
        return own

    def _measure(
        self, page: Page, picture: Path | None, concepts: Sequence[str]
    ) -> tuple[Floats | None, Floats | None]:
        pairs = similarity.rated_pairs(concepts, self._means) if self._means else None
        if (shown := as_shown(page, picture)) is None:
            return None, pairs
        if pairs is None:
            both_visible = np.outer(shown.visible, shown.visible)[:, :, None]
            pairs = self._content(shown.picture, shown.boxes) * both_visible
        scores = saliency.image_scores(shown.saliency_map(), shown.picture.size, shown.boxes)
        return scores * shown.visible, pairs

    def _count(self, page: Page, salient: Floats | None, pairs: Floats | None) -> None:
        self._pages += 1
        self._pictured += salient is not None
        if pairs is not None:
            each_once = pairs[np.triu_indices(len(page.aois), 1)][:, 0]
            self._pairs += len(each_once)
            self._rated += int(np.isfinite(each_once).sum())


def readable(source: Source) -> Iterator[Sitting]:
    """The others are noted in `source.damaged`. At the end, it says which pages are unusable."""
    pages = []
    for unread in sittings(source, ["responses"]):
        try:
            sitting = unread.read()
        except DAMAGE as error:
            source.damaged.append(describe_damage(unread.path, error))
        else:
            pages += sitting.rows("pages")
            yield sitting
    if unusable := left_out(pages):
        source.say(unusable)


def _plain(concept: str | None) -> str:
    return (concept or "").strip().lower()


def _threads() -> int:
    return min(int(cpu_count()), _MOST_THREADS)


def _factors(page: Page, salient: Floats | None, pairs: Floats | None) -> dict[str, Floats] | None:
    if pairs is None or (salient is None and np.isnan(pairs).all()):
        return None
    if salient is None:
        salient = np.full(len(page.aois), np.nan)
    visited = find_visits(page).aoi
    return {
        "aoi": np.column_stack([salient, similarity.image_similarity(pairs, page.boxes)]),
        "scanpath": np.column_stack(
            [salient[visited], similarity.visit_similarity(pairs, visited)]
        ),
    }


def _ratings_of(source: Source) -> Path | None:
    """In the study's folder or, for one session, in the data folder that holds it."""
    folders = [source.path, *(session.path.resolve().parent for session in source.sessions)]
    return next(filter(None, map(find_ratings, folders)), None)


def _concept_pairs(source: Source) -> Counter[tuple[str, str]]:
    """How many pairs of images that shared a page had each two concepts, in alphabetical order."""
    pairs: Counter[tuple[str, str]] = Counter()
    for concepts in _concepts_by_page(source):
        counts = Counter(map(_plain, concepts))
        if any(counts):  # otherwise it shows words, or one picture
            for a, b in combinations_with_replacement(sorted(counts), 2):
                pairs[a, b] += comb(counts[a], 2) if a == b else counts[a] * counts[b]
    return +pairs


def _concepts_by_page(source: Source) -> Iterator[list[str | None]]:
    aois = (source.tables or {}).get("aois")
    if aois is not None and "concept" in aois.columns:
        yield from aois.group_by(KEY).agg("concept")["concept"].to_list()
    for session in source.sessions:
        try:
            pages = Session(session.path).events("page")
            yield from ([aoi.get("concept") for aoi in page["aois"]] for page in pages)
        except DAMAGE:
            continue  # reported when its pages are read
