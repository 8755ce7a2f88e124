"""The share of fixations put on the right line, and the time that takes.

The study is that of Carr, Pescuma, Furlan, Ktori & Crepaldi 2022, corrected by the authors.
Fixations that they discarded are given to the algorithm, and left out of the score.

    python benchmarks/lines.py LINE_DRIFT_STUDY [--held-out]

`--held-out` also scores each reader with the settings that are best for the other readers.
"""

import itertools
import sys
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from classify.reading.layout import text_layout
from classify.reading.lines import assign_lines
from classify.study.pages import entries
from classify.study.tables import KEY, read_study

SETTINGS = {
    "classify.reading.lines.ORDERLY_WEIGHT": (0.2, 0.3, 0.45, 0.7, 1),
    "classify.reading.drift.WANDER": (0.12, 0.18, 0.24),
}


def trials(folder):
    study = read_study(folder)
    tables = study["fixations"].sort("onset_ms").partition_by(KEY, as_dict=True)
    for entry in entries(study):
        table = tables[entry.participant, entry.row["page"]]
        names = ("gold", "slice", "warp")
        yield entry, {name: table[f"line_{name}"].cast(int).to_numpy() for name in names}


def right(lines, gold):
    return (lines == gold)[gold > 0]


def compare(pages):
    scores, times_ms = [], []
    for entry, given in pages:
        page, layout = entry.page, text_layout(entry.page)
        start_s = time.perf_counter()
        ours = assign_lines(page.fixations, page)
        times_ms.append((time.perf_counter() - start_s) * 1000)
        nearest = layout.number[np.abs(page.fixations[:, 3:] - layout.y_px).argmin(axis=1)]
        methods = (ours, nearest, given["slice"], given["warp"])
        scores.append((entry.row["age_group"], [right(m, given["gold"]) for m in methods]))
    print(f"{'':6}{'pages':>6}{'scored':>8}{'gazelab':>9}{'nearest':>9}{'slice':>9}{'warp':>9}")
    for group in [*sorted({age for age, _ in scores}), "all"]:
        chosen = [score for age, score in scores if group in (age, "all")]
        pooled = np.hstack(chosen)
        shares = _row(pooled.mean(axis=1))
        print(f"{group:6}{len(chosen):6}{pooled.shape[1]:8}{shares}")
    print("worst page".ljust(20) + _row(np.min([np.mean(s, axis=1) for _, s in scores], axis=0)))
    fixations = np.mean([len(entry.page.fixations) for entry, _ in pages])
    print(f"A page has {fixations:.0f} fixations and takes {np.mean(times_ms):.0f} ms, on average.")


def _row(shares):
    return "".join(f"{share:9.4f}" for share in shares)


def altered(pages):
    """The same gaze with more error, or cut up so that the text is not read once through."""
    rng = np.random.default_rng(0)
    scores = {}
    for entry, given in pages:
        gold, every = given["gold"], np.arange(len(given["gold"]))
        line = gold[np.maximum.accumulate(np.where(gold > 0, every, 0))]
        inner = np.arange(2, gold.max())
        cases = {
            "45 px higher": (every, -45),
            "45 px lower": (every, 45),
            "first half only": (every[: len(every) // 2], 0),
            "second half only": (every[len(every) // 2 :], 0),
            "one line left out": (every[line != rng.choice(inner)], 0),
            "three lines left out": (every[~np.isin(line, rng.choice(inner, 3, False))], 0),
            "lines 3 to 5 read twice": (np.append(every[line <= 5], every[line >= 3]), 0),
        }
        for name, (kept, shift_px) in cases.items():
            fixations = entry.page.fixations[kept] + [0, 0, 0, shift_px]
            score = right(assign_lines(fixations, entry.page), gold[kept])
            scores.setdefault(name, []).extend(score)
    for name, score in scores.items():
        print(f"{name}: {np.mean(score):.4f}")


def held_out(pages):
    hits = []
    for values in itertools.product(*SETTINGS.values()):
        weight, wander = map(patch, SETTINGS, values)
        with weight, wander:
            scores = [right(assign_lines(e.page.fixations, e.page), g["gold"]) for e, g in pages]
        hits.append([score.sum() for score in scores])
    hits, scored = np.array(hits), sum(map(len, scores))
    readers = np.array([entry.participant for entry, _ in pages])
    total = 0
    for reader in set(readers):
        others = hits[:, readers != reader].sum(axis=1)
        total += hits[others == others.max()][:, readers == reader].sum(axis=1).mean()
    shares = hits.sum(axis=1) / scored
    print(f"settings chosen on the other readers: {total / scored:.4f}")
    print(
        f"all {len(shares)} settings: {shares.min():.4f} to {shares.max():.4f}, "
        f"median {np.median(shares):.4f}"
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    study_pages = list(trials(Path(sys.argv[1])))
    compare(study_pages)
    altered(study_pages)
    if "--held-out" in sys.argv:
        held_out(study_pages)
