"""How hard the simulator is, by Hajimirza's own test, and how the starting model does on it.

For each of 16 simulated people, a classifier is fitted to the 14 AoI features of the first 18
Best Choice pages and scored on the other 12. The thesis found an F1 of 0.60-0.66 for least
squares and about 0.70 for the SVM.

    python benchmarks/simulator.py [SEED]
"""

import contextlib
import io
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from classify.features.thesis import image_features
from classify.features.visits import find_visits
from classify.models.files import load_model, starting_model
from classify.online import Labeller
from classify.predict import predict
from experiment.cli import main
from experiment.export.sources import Source

CLASSIFIERS = {
    "least squares": LinearRegression,
    "RBF SVM": SVC,
    "RBF SVM, classes balanced": lambda: SVC(class_weight="balanced"),
}


def simulate(seed, protocol="best-choice"):
    with tempfile.TemporaryDirectory() as data:
        with contextlib.redirect_stdout(io.StringIO()):
            options = f"--participants 16 --pages 30 --seed {seed} --data"
            main(["simulate", protocol, *options.split(), data])
        return list(Source(Path(data), True, print).entries())


def thesis_scores(entries):
    people = defaultdict(list)
    for entry in entries:
        features = image_features(entry.page, find_visits(entry.page))
        people[entry.participant].append(np.column_stack([entry.truth["target"], features]))
    for name, make in CLASSIFIERS.items():
        scores = []
        for pages in people.values():
            train, test = np.concatenate(pages[:18]), np.concatenate(pages[18:])
            model = make_pipeline(StandardScaler(), make()).fit(train[:, 1:], train[:, 0])
            scores.append(f1_score(test[:, 0], model.predict(test[:, 1:]) > 0.5))
        print(f"{name}: F1 {np.mean(scores):.3f} (people: {min(scores):.2f} to {max(scores):.2f})")


def live_scores(entries):
    model = load_model(starting_model("target"))
    for use_truth in (True, False):
        labellers = defaultdict(lambda use_truth=use_truth: Labeller([model], use_truth=use_truth))
        result = predict(entries, lambda entry, labellers=labellers: labellers[entry.participant])
        for title, scores in result.scores.items():
            print(
                f"starting model, {'with' if use_truth else 'no'} earlier truth, {title}: {scores}"
            )


if __name__ == "__main__":
    pages = simulate(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
    print(f"Simulated gaze; a page lasts {np.mean([e.page.duration_ms for e in pages]):.0f} ms.")
    thesis_scores(pages)
    live_scores(pages)
