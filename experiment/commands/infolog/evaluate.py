"""`gazelab infolog evaluate`: how well an index answers known topics, with and without gaze."""

import json
from argparse import Namespace
from collections.abc import Mapping
from statistics import fmean

from experiment.infolog.engine import Engine
from experiment.infolog.evaluation import CUTOFFS, SUBMISSION_EVERY_S, evaluate
from experiment.infolog.topics import read_topics

_SYSTEMS = {"without_gaze": False, "with_gaze": True}
_FIGURES = [*(f"p@{k}" for k in CUTOFFS), "recall", "lsc"]


def main(args: Namespace) -> None:
    engine = Engine(args.index)
    topics = read_topics(args.topics, engine.items["path"].to_list())
    scores = {
        system: {topic.name: evaluate(engine, topic, use_gaze) for topic in topics}
        for system, use_gaze in _SYSTEMS.items()
    }
    means = {
        system: {name: fmean(row[name] or 0 for row in rows.values()) for name in _FIGURES}
        for system, rows in scores.items()
    }
    simulated = engine.items["simulated"].any()
    if args.json:
        print(json.dumps({"simulated": simulated, "mean": means, "topics": scores}, indent=1))
        return
    _print_row("Topic", "Gaze", [name.title().replace("Lsc", "LSC") for name in _FIGURES])
    for topic in topics:
        for system, rows in scores.items():
            _print_figures(topic.name, system, rows[topic.name])
    for system, mean in means.items():
        _print_figures(f"Mean of {len(topics)}", system, mean)
    print(
        f"\nRecall is of the first {CUTOFFS[-1]}. LSC is not a person's score: the best untried "
        f"picture is submitted every {SUBMISSION_EVERY_S} s."
    )
    if simulated:
        print("The index holds simulated gaze, so the figures with gaze say nothing of people.")
    elif not engine.items["has_gaze"].any():
        print("The index holds no gaze.")


def _print_figures(topic: str, system: str, figures: Mapping[str, float | None]) -> None:
    _print_row(topic, system.removesuffix("_gaze"), [f"{figures[one]:.2f}" for one in _FIGURES])


def _print_row(topic: str, gaze: str, cells: list[str]) -> None:
    print(f"{topic:<15} {gaze:<8}" + "".join(f"{cell:>7}" for cell in cells))
