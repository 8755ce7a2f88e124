"""The commands that compare models and test hypotheses."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from experiment.arguments.common import NewCommand, add_ratings, number


def _condition(text: str) -> tuple[str, list[str], bool]:
    if not (found := re.fullmatch(r"([^=]+?)\s*(!?)==?(.*)", text, re.DOTALL)):
        raise ArgumentTypeError(f"'{text}' is not COLUMN=VALUE or COLUMN!=VALUE")
    return found[1], found[3].split("|"), not found[2]


def _add_study(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("study", type=Path, metavar="STUDY", help="a session, a folder of them, or study tables")
    add("--out", type=Path, metavar="DIR", help="if not given, a new folder in DATA/results")
    add("--include-simulated", action="store_true", help="mix simulated data with real")
    add(
        "--where",
        type=_condition,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="only these pages; also != and A|B",
    )
    add_ratings(parser)


def add_commands(command: NewCommand) -> None:
    _add_study(command("analyse", "test what gaze depends on, as the theses do"))
    evaluate = command("evaluate", "compare models on held-out pages")
    _add_study(evaluate)
    add = evaluate.add_argument
    add("--label", required=True, metavar="COLUMN", help="what to predict")
    for option, meaning in (
        ("--split", "such as participant, first-18 or learning-curve"),
        ("--model", "such as default or svm"),
        ("--features", "such as aoi"),
        ("--selection", "of features: score or backward"),
        ("--thesis", "le or boisvert: all its tables, for a label of pages"),
    ):
        add(option, action="append", default=[], metavar="NAME", help=f"{meaning}; can be repeated")
    add("--trials", type=number(int, 2, 10_000), metavar="N", help="of tuning, in --thesis le (20)")
    add("--pca", action="store_true", help="also with PCA at 98%%")
    add("--classes", action="store_true", help="the label's numbers are codes of classes")
    add("--shuffle", action="store_true", help="shuffle the labels, which should score at chance")
    add("--jobs", type=number(int, 1, 1000), metavar="N", help="processes (one for each core)")
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler, whose workers run the folds")
