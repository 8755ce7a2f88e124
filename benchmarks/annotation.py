"""How well `gazelab annotate` labels photos from simulated gaze, and how fast.

    python benchmarks/annotation.py PHOTOS [--scenario NAME] [--seeds 1 2 3] [--embedding NAME]

PHOTOS has a folder for each concept. A third of each is kept off the screen. Every concept is
searched for by participants of its own. The method's settings were chosen on seeds 101 and 102.
"""

import contextlib
import io
import shutil
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path
from random import Random

import numpy as np
import polars as pl

from classify.annotation.scoring import NEVER, SHOWN
from classify.models.files import load_model, starting_model
from classify.study.tables import KEY
from experiment.cli import main as gazelab
from experiment.export.sources import Source
from experiment.research.annotation import annotate_study
from stimuli.embeddings import Embedding
from stimuli.images import ImageFolder


class RememberingEmbedding(Embedding):
    def __init__(self, model):
        super().__init__(model)
        self._known = {}

    def describe(self, pictures):
        key = hash(tuple(picture.tobytes() for picture in pictures))
        if key not in self._known:
            self._known[key] = super().describe(pictures)
        return self._known[key]


def simulate(args, seed, folder):
    photos, random = ImageFolder(args.photos), Random(seed)
    for concept in photos.concepts:
        names = [item.name for item in photos.items if item.concept == concept]
        for name in random.sample(names, len(names) * 2 // 3):
            (folder / "shown" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(args.photos / name, folder / "shown" / name)
    block = f'[[block]]\nscenario = "{args.scenario}"\npages = {max(args.pages)}\n'
    (folder / "study.toml").write_text(f'[images]\nfolder = "shown"\n{block}')
    people = args.participants * len(photos.concepts)
    study, data, tables = (str(folder / name) for name in ("study.toml", "data", "tables"))
    with contextlib.redirect_stdout(io.StringIO()):
        options = f"--participants {people} --seed {seed} --data".split()
        assert gazelab(["simulate", study, *options, data]) == 0
        assert gazelab(["export", data, "--out", tables]) == 0
    return Source(folder / "tables", False, print)


def variants(tables, page_counts, seed):
    counted = tables["pages"].filter(practice=0).sort("participant", "order")
    for pages in page_counts:
        yield f"{pages} pages", {**tables, "pages": counted.group_by("participant").head(pages)}
    # Moving the images within a page, under gaze that stays, is shuffling the gaze.
    aois = tables["aois"].sort(*KEY, maintain_order=True)
    moved = aois.with_columns(place=np.random.default_rng(seed).random(len(aois)))
    images = moved.sort(*KEY, "place").select("item", "target")
    yield "shuffled", {**tables, "aois": aois.with_columns(images)}


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--scenario", default="best-choice")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--pages", type=int, nargs="+", default=[3, 6, 20])
    parser.add_argument("--participants", type=int, default=1, help="for each concept")
    parser.add_argument("--embedding")
    args = parser.parse_args()
    model = load_model(starting_model("target"))
    embedding = RememberingEmbedding(args.embedding) if args.embedding else None
    results = []
    for seed in args.seeds:
        with tempfile.TemporaryDirectory() as folder:
            source = simulate(args, seed, Path(folder))
            for name, tables in variants(source.tables, args.pages, seed):
                source.tables = tables
                start_s = time.perf_counter()
                _, scores = annotate_study(source, model, args.photos, embedding, print)
                took_s = time.perf_counter() - start_s
                results.append(scores.with_columns(study=pl.lit(name), seconds=took_s))
    overall = pl.concat(results).filter(
        pl.col("concept").is_null(), pl.col("group").is_in([SHOWN, NEVER])
    )
    table = overall.group_by("study", "group", "method", maintain_order=True).agg(
        pl.col("f1", "trivial_f1", "auc", "seconds").mean(),
        lowest_f1=pl.col("f1").min(),
        highest_f1=pl.col("f1").max(),
    )
    print(f"Simulated gaze, {args.scenario}, {args.participants} participant(s) for each concept")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=2):
        print(table)


if __name__ == "__main__":
    main()
