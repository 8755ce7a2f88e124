"""Refits the starting model for `target`, which a lab uses until it has trained its own.

No public study has several concept targets on a page, so most of the pages are simulated. The
rest are real people choosing from grids of snacks: Thomas, Molter and Krajbich (2021), MIT licence.

    python tools/fit_target_model.py PATH/TO/snack-grids
"""

import sys
import tempfile
from pathlib import Path

from classify.models.files import dump_model, starting_model
from classify.models.target_training import train_targets
from experiment.cli import main
from experiment.export.sources import Source

TARGETS_PER_PAGE = 5

with tempfile.TemporaryDirectory() as data:
    options = "--participants 48 --pages 36 --seed 2012 --data"
    main(["simulate", "image-search", *options.split(), data])
    simulated = list(Source(Path(data), True, print).entries())
real = [e for e in Source(Path(sys.argv[1]), True, print).entries() if len(e.page.aois) == 25][::4]

model = train_targets([*simulated, *real])
model.name = "starting model (mostly simulated gaze)"
model.targets_per_page = TARGETS_PER_PAGE
model.about |= {
    "simulated_pages": len(simulated),
    "real_pages": len(real),
    "credit": "Real gaze: Thomas, Molter and Krajbich (2021), MIT licence.",
}
starting_model("target").write_bytes(dump_model(model))
print(model.about, model.threshold)
