"""Our forests on Koehler's viewing tasks, beside Boisvert's Tables 3.2 and 3.3.

python benchmarks/boisvert.py STUDY [SPLIT ...] [--features NAME]

A split is p1, p2, participant, or `halves`: images 1 to 400 against the rest.
`--features off-centre` is the density without the fixations within a degree of the middle.
`--pooled` gives Table 3.1 instead.
"""

import argparse
from pathlib import Path
from time import perf_counter

import numpy as np

from classify.evaluation.cases import Cases
from classify.evaluation.comparison import compare
from classify.evaluation.folds import Fold
from classify.evaluation.pages.bench import Bench
from classify.evaluation.pages.boisvert.plan import ESTIMATORS, FEATURE_SETS
from classify.evaluation.pages.boisvert.tasks import pair_jobs, pooled_jobs
from classify.evaluation.pages.features import FeatureSet, Fixed
from classify.evaluation.splits import make_folds
from classify.evaluation.workers import workers
from classify.features.boisvert.looks import DENSITY, density_of, places
from classify.features.boisvert.sets import GAZE_SETS, measure
from experiment.export.sources import Source

COLUMNS = {
    "All tasks": "all",
    "Free, object": "free_viewing vs object_search",
    "Free, saliency": "free_viewing vs saliency_search",
    "Object, saliency": "object_search vs saliency_search",
}
# Per cent. None stands where our copy of the thesis is illegible.
PRINTED = {
    ("p1", "density"): (48.34, 66.55, 58.89, None),
    ("p1", "amplitudes"): (54.54, 76.89, 56.69, 75.65),
    ("p1", "count"): (50.65, 73.11, 54.81, 71.38),
    ("p2", "density"): (54.6, 76.24, None, 75.18),
    ("p2", "amplitudes"): (54.45, 76.86, 56.69, 75.37),
    ("p2", "count"): (51.04, 73.42, 54.65, 72.13),
}


POOLED = (None, 83.87, 66.37, 90.25)  # its "all tasks" includes clicks, which the study lacks


def off_centre(pages):
    each = (places(page) for page in pages)
    maps = [density_of(at[np.hypot(*(at - 0.5).T) >= 1 / 15]).astype(np.float32) for at in each]
    return Fixed(DENSITY, np.array(maps))


def show(split, features, ours, printed):
    cells = [
        f"{100 * ours[tasks]:.1f}" + (f" ({theirs})" if theirs else "")
        for tasks, theirs in zip(COLUMNS.values(), printed, strict=True)
    ]
    print(f"| {split} | {features} |", " | ".join(cells), "|", flush=True)


def halves(cases):
    early = np.array(cases.column("stimulus"))[cases.scored] <= 400
    sides = cases.scored[early], cases.scored[~early]
    return [Fold("halves", *sides, 0), Fold("halves", *sides[::-1], 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("splits", nargs="*", default=["p1", "p2"])
    parser.add_argument("--features", action="append")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--pooled", action="store_true")
    args, start_s = parser.parse_args(), perf_counter()
    cases = Cases.of(Source(args.study, False, print).entries(), "condition", measure)
    bench = Bench(
        cases, ESTIMATORS, FEATURE_SETS | {"off-centre": FeatureSet(measure, off_centre)}, []
    )
    print("Accuracy in per cent, with the thesis's in brackets")
    print("| Split | Features |", " | ".join(COLUMNS), "|")
    if args.pooled:
        found = compare(cases, pooled_jobs(cases, []))["pooled_observers"]
        show("p1", "pooled density", dict(found.select("tasks", "accuracy").rows()), POOLED)
    for split in [] if args.pooled else args.splits:
        folds = halves(cases) if split == "halves" else make_folds(cases, split)
        for features in args.features or GAZE_SETS:
            jobs = bench.jobs("forest", features, folds) + pair_jobs(bench, features, folds)
            with workers(args.jobs):
                tables = compare(cases, jobs)
            ours = dict(tables["task_pairs"].select("tasks", "accuracy").rows())
            ours["all"] = tables["scores"]["accuracy"].item()
            row = split.replace("halves", "p1"), features.replace("off-centre", "density")
            show(split, features, ours, PRINTED.get(row, [None] * len(COLUMNS)))
    print(f"{len(cases.scored):,} pages in {perf_counter() - start_s:.0f} s")


if __name__ == "__main__":
    main()
