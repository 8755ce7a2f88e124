"""All that gazelab reads from a folder of stored things, as tables that can be compared."""

from pathlib import Path

import polars as pl

from classify.similarity_ratings import RATINGS_FILE, read_ratings
from experiment.cli import main
from experiment.infolog.engine import Engine
from experiment.infolog.log import Log
from tests.helpers import table

RECORDED = ("pages", "samples", "aois", "labels", "responses", "calibrations", "markers", "notes")


def session_tables(folder):
    assert main(["export", str(folder / "data"), "--out", "exported"]) == 0
    assert main(["predict", "session", str(folder / "data"), "--out", "relabelled.csv"]) == 0
    tables = {name: table("exported", name) for name in RECORDED}
    ratings = read_ratings(folder / RATINGS_FILE)
    return tables | {"relabelled": table(".", "relabelled"), "ratings": ratings}


def model_tables(folder):
    tables = {}
    for model in sorted((folder / "models").iterdir()):
        assert (
            main(["predict", str(model), str(folder / "data"), "--out", f"{model.stem}.csv"]) == 0
        )
        tables[model.stem] = table(Path(), model.stem)
    return tables


def infolog_tables(folder):
    log, engine = Log(folder / "log"), Engine(folder / "index")
    segments, ids = list(map(log.segment, log.names())), range(len(engine.items))
    facts = [(s.name, s.taken.isoformat(), s.rating, s.level) for s in segments]
    return {
        "segments": pl.DataFrame(facts, orient="row"),
        "gaze": pl.concat(pl.DataFrame(log.page(segment).samples) for segment in segments),
        "items": engine.items.select("name", "taken", "level", "group", "has_gaze"),
        "words": pl.DataFrame([word for one in ids for word in engine.words(one)]),
        "fixations": pl.concat(pl.DataFrame(engine.fixations(one)) for one in ids),
        "likeness": pl.DataFrame({"to_first": engine.image_scores(0)}),
        "thumbnails": pl.DataFrame({"bytes": [len(engine.thumbnail(one)) for one in ids]}),
    }


READERS = (session_tables, model_tables, infolog_tables)
