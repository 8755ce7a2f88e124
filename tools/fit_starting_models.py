"""Refits the models that a lab uses until it has trained its own.

    python tools/fit_starting_models.py target PATH/TO/snack-grids
    python tools/fit_starting_models.py reading

No public study has several concept targets on a page, so most of the target model's pages are
simulated. The rest are real people choosing from grids of snacks: Thomas, Molter and Krajbich
(2021), MIT licence. No public study has the four reading conditions, so all of those are simulated.
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from classify.models.files import dump_model, starting_model
from classify.models.page_training import train_page_model
from classify.models.target_training import train_targets
from experiment.cli import main
from experiment.export.sources import Source

TARGETS_PER_PAGE = 5


def simulate(*commands):
    # No labels, since the models that would give them are the ones being replaced.
    unlabelled = patch("experiment.session.launch.choose_models", return_value={})
    with unlabelled, patch("os.cpu_count", return_value=1), tempfile.TemporaryDirectory() as data:
        for command in commands:
            main(["simulate", *command.split(), "--data", data])
        return list(Source(Path(data), True, print).entries())


def save(model, name):
    model.name = name
    starting_model(model.label).write_bytes(dump_model(model))
    print(model.label, model.about)


def fit_target(snack_grids):
    simulated = simulate("image-search --participants 48 --pages 36 --seed 2012")
    real = [e for e in Source(snack_grids, True, print).entries() if len(e.page.aois) == 25][::4]
    model = train_targets([*simulated, *real])
    model.targets_per_page = TARGETS_PER_PAGE
    model.about |= {
        "targets_per_page": TARGETS_PER_PAGE,
        "simulated_pages": len(simulated),
        "real_pages": len(real),
        "credit": "Real gaze: Thomas, Molter and Krajbich (2021), MIT licence.",
    }
    save(model, "starting model (mostly simulated gaze)")


def fit_reading():
    # Two screens and both sets of time limits, so that neither can stand in for the condition.
    pages = simulate(
        "reading --participants 28 --pages 16 --seed 2024",
        "rcir-v1 --participants 20 --pages 16 --seed 2024 --screen 1920x1080",
    )
    for label in ("condition", "comprehension"):
        save(train_page_model(pages, label), "starting model (simulated readers only)")


if __name__ == "__main__":
    fit_target(Path(sys.argv[2])) if sys.argv[1] == "target" else fit_reading()
