"""Annotates a study's collection, and then scores the result where the truth is known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from tqdm import tqdm

from classify.annotation.combining import FEWEST_IMAGES, annotate
from classify.annotation.content import Content
from classify.annotation.pooling import IMAGE
from classify.annotation.relabel import gaze_showings, names_images
from classify.annotation.scoring import TRUTH, score_annotations, truth_from_folders
from classify.models.base import Model
from classify.quality import left_out
from classify.study.tables import KEY, Study
from experiment.export.sources import Source
from experiment.research.annotation_images import describe_collection, find_collection
from stimuli import descriptors
from stimuli.embeddings import Embedding
from stimuli.images import Collection
from tracker import GazelabError


@dataclass
class Annotated:
    annotations: pl.DataFrame
    evidence: pl.DataFrame
    """A row for each showing that counted."""
    collection: Collection | None
    readable: set[str]


def annotate_study(
    source: Source,
    model: Model,
    images: Path | None,
    embedding: Embedding | None,
    say: Callable[[str], None],
) -> tuple[Annotated, pl.DataFrame]:
    """The annotations, and their scores, which are empty if no truth is known."""
    displayed: list[pl.DataFrame] = []
    evidence = gaze_showings(_studies(source, displayed), model)
    if evidence.is_empty():
        source.raise_if_damaged()
        raise GazelabError(
            f"No usable page of {source.path} shows images that the item column of its "
            "aois table names."
        )
    aois = pl.concat(displayed)
    collection, names = find_collection(source, images, set(aois["item"]))
    items = [item.name for item in collection.items] if collection else []
    lacking = set(aois["item"]) - names.keys()
    # Another picture that has a lacking image's name must not be given its gaze.
    names |= {name: f"{name} (as shown)" for name in lacking & set(items)}
    evidence, aois = (one.with_columns(pl.col("item").replace(names)) for one in (evidence, aois))

    readable: list[str] = []
    content = None
    if collection is None:
        say("The tables do not say where the images are, so this is gaze alone; add --images.")
    else:
        if lacking:
            say(
                f"{len(lacking)} shown image(s), such as {min(lacking)}, are not in "
                f"{collection.title}, and are annotated from gaze alone."
            )
        describe = embedding.describe if embedding else descriptors.describe
        side_px = embedding.side_px if embedding else descriptors.SIDE_PX
        readable, rows = describe_collection(collection, describe, side_px, say)
        content = Content(rows)

    annotations = _with_every_image(annotate(evidence, readable, content), items, aois)
    for (concept,), table in annotations.group_by("concept", maintain_order=True):
        if content and table["content_probability"].is_null().all():
            say(f"'{concept}' has gaze on under {FEWEST_IMAGES} images, too few to learn it from.")
    scores = score_annotations(annotations, evidence, _truth(evidence, aois, items, say))
    return Annotated(annotations, evidence, collection, set(readable)), scores


def _studies(source: Source, displayed: list[pl.DataFrame]) -> Iterator[Study]:
    """Each study without its truth, which is put aside in `displayed` with the images' names."""
    sessions = (tables.study() for tables in source.each_session())
    progress = tqdm(
        sessions, "Reading", len(source.sessions), False, unit="session", delay=1, disable=None
    )
    pages = []
    for study in filter(names_images, [source.tables] if source.tables else progress):
        pages += study["pages"].to_dicts()
        aois = study["aois"]
        target = pl.col("target") if "target" in aois.columns else pl.lit(None)
        displayed.append(
            aois.select(
                pl.col(*KEY, "aoi", "item").cast(pl.String), target=target.cast(pl.Int8)
            ).drop_nulls("item")
        )
        yield {**study, "aois": aois.drop("target", "concept", strict=False)}
    if unusable := left_out(pages):
        source.say(unusable)


def _with_every_image(table: pl.DataFrame, items: list[str], aois: pl.DataFrame) -> pl.DataFrame:
    """Adds `shown`, and an undecided row wherever there is neither gaze nor content."""
    every = pl.DataFrame({"item": sorted({*items, *aois["item"]})})
    concepts = table.group_by("concept").agg(pl.col("model", "simulated").max())
    return (
        every.join(concepts, how="cross")
        .join(table.drop("model", "simulated"), on=IMAGE, how="left")
        .with_columns(
            pl.col("participants", "pages", "showings").fill_null(0),
            shown=pl.col("item").is_in(aois["item"].unique().to_list()).cast(pl.Int8),
        )
        .select(pl.exclude("model", "simulated"), "model", "simulated")
        .sort("concept", "probability", "item", descending=[False, True, False], nulls_last=True)
    )


def _truth(
    evidence: pl.DataFrame, aois: pl.DataFrame, items: list[str], say: Callable[[str], None]
) -> pl.DataFrame:
    """The study's own truth and, for the other images, that of the folders if the two agree."""
    recorded = (
        evidence.join(aois.drop("item"), on=[*KEY, "aoi"])
        .select(list(TRUTH))
        .drop_nulls()
        .unique()
        .unique(IMAGE, keep="none")  # a target on some pages only has no one truth
    )
    sorted_in = truth_from_folders(items, evidence["concept"].unique())
    if len(sorted_in.join(recorded, on=IMAGE).filter(pl.col("target") != pl.col("target_right"))):
        say("The folders disagree with the study's targets, so only shown images are scored.")
        return recorded
    return pl.concat([recorded, sorted_in]).unique(IMAGE)
