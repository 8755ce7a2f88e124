"""How well the viewing task is told from one scanpath, on new images and for new people.

Each test page is labelled as a new participant's only page, since everyone did one task and
earlier pages would give it away. A fifth of the images or of the people is held out. Settings were
chosen on the fifth numbered 1, and the default is 0. Intervals hold 95% of bootstrap samples of
what was held out.

    python benchmarks/viewing.py DATA images|people [FIFTH]
"""

import sys
from pathlib import Path
from time import process_time

import numpy as np

from classify.models.page_training import train_page_model
from classify.study.pages import entries
from classify.study.tables import read_study

COLUMNS = {"images": "stimulus", "people": "participant"}


def measure(studies, held_out, fifth):
    pages = list(entries(read_study(studies / "viewing-tasks")))
    groups = np.unique([entry.row[COLUMNS[held_out]] for entry in pages], return_inverse=True)[1]
    tested = groups % 5 == fifth
    start_s = process_time()
    model = train_page_model([pages[at] for at in np.flatnonzero(~tested)], "condition")
    training_s = process_time() - start_s
    right = [
        model.predict(pages[at].page, {})[0].prediction == pages[at].truth["condition"]
        for at in np.flatnonzero(tested)
    ]
    group = np.unique(groups[tested], return_inverse=True)[1]
    hits, counts = np.bincount(group, right), np.bincount(group)
    drawn = np.random.default_rng(0).integers(len(counts), size=(1000, len(counts)))
    low, high = np.quantile(hits[drawn].sum(axis=1) / counts[drawn].sum(axis=1), [0.025, 0.975])
    print(
        f"{len(counts)} new {held_out}: accuracy {np.mean(right):.3f} ({low:.3f} to {high:.3f}); "
        f"training on {np.sum(~tested)} pages took {training_s:.0f} s of CPU"
    )


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or sys.argv[2] not in COLUMNS:
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    studies = data / "studies" if (data / "studies").is_dir() else data
    measure(studies, sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 0)
