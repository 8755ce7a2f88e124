"""The default TC+ model beside the thesis's features and the last look, on people it never saw.

    python benchmarks/targets.py PATH/TO/snack-grids
    python benchmarks/targets.py simulated [PROTOCOL] [SEED]

Each third of the people is scored by models of the others. Of snack-grids, the 25-image pages are
scored. The default was designed on the first two thirds, so the last is also given alone.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
from simulator import simulate

from classify.evaluation.cases import Cases
from classify.evaluation.image_plan import measure
from classify.evaluation.splits import make_folds
from classify.evaluation.thesis import TUNED, ThesisMethod, page_rows
from classify.features.visits import find_visits
from classify.models.target_training import train_targets
from classify.models.thesis.arms import CLASSIFIERS
from classify.online import Labeller
from classify.scores import score
from experiment.export.sources import Source

DEFAULT, EARLY = "default", "default after two pages"


class Results:
    """By method and page: each image's truth, label and probability."""

    def __init__(self, cases, size):
        self.cases = cases.only([("aois", [size], True)])
        self.everything = cases
        names = sorted(cases.participants, key=lambda name: (len(name), name))
        self.third = np.array([names.index(entry.participant) % 3 for entry in cases.entries])
        self.pages = defaultdict(dict)
        self.models, self.train_s, self.label_ms = defaultdict(list), defaultdict(list), []

    def add(self, method, page, labels, probabilities):
        columns = self.cases.answers[page], labels, probabilities
        self.pages[method][page] = np.column_stack(columns)

    def table(self, method, pages):
        return np.concatenate([self.pages[method][page] for page in pages]).T

    def f1(self, method, pages):
        return score(*self.table(method, pages)).f1

    def show(self, method):
        pages = self.cases.scored
        last = pages[self.third[pages] == 2]
        print(f"  {method}: {self.f1(method, pages):.3f} ({self.f1(method, last):.3f})", flush=True)


def run_default(results, method, cases, cut=False):
    """Fitted on the scored pages of `cases`, and run as in a session."""
    entries, fitted, scored = cases.entries, set(cases.scored), set(results.cases.scored)
    if cut:
        entries = [entry._replace(page=entry.page.derived["shortened"]) for entry in entries]
    for third in range(3):
        others = np.flatnonzero(results.third != third)
        start_s = perf_counter()
        model = train_targets(
            entries[at] if at in fitted else entries[at]._replace(truth={}) for at in others
        )
        results.train_s[method].append(perf_counter() - start_s)
        results.models[method].append(model)
        for use_truth, name in ((False, method), (True, f"{method}, earlier truth")):
            labellers = {who: Labeller([model], use_truth=use_truth) for who in cases.participants}
            for at in np.flatnonzero(results.third == third):
                entry, labeller = entries[at], labellers[entries[at].participant]
                if at in scored:
                    entry.page.derived.pop("evidence", None)
                    start_s = perf_counter()
                    labels = labeller.label(entry.page)
                    results.label_ms.append((perf_counter() - start_s) * 1000)
                    results.add(name, at, *np.array([label[2:4] for label in labels]).T)
                labeller.learn(entry.page, entry.truth)
    results.show(method)
    results.show(f"{method}, earlier truth")


def run_last_look(results):
    for at in results.cases.scored:
        page = results.cases.entries[at].page
        last = np.isin(range(len(page.aois)), find_visits(page).aoi[-1:])
        results.add("the last look alone", at, last, last)
    results.show("the last look alone")


def run_thesis(results, folds, title, classifiers):
    cases, rows = results.cases, page_rows(results.cases)
    for classifier in classifiers:
        for fold, found in ThesisMethod(rows, classifier).run(folds):
            if getattr(found, "tags", {}).get("threshold") == TUNED:
                method = f"{title}: {classifier}, {found.tags['features']}"
                ends = np.cumsum([len(cases.answers[at]) for at in fold.test])[:-1]
                parts = (np.split(one, ends) for one in (found.predictions, found.probabilities))
                for at, labels, probabilities in zip(fold.test, *parts, strict=True):
                    results.add(method, at, labels, probabilities)


def best_of_thesis(results, title, features=""):
    """Chosen on the scored pages themselves, which favours it."""
    methods = [name for name in results.pages if name.startswith(title) and features in name]
    return max(methods, key=lambda name: results.f1(name, results.pages[name]))


def report_default(results):
    truth, _, probabilities = results.table(DEFAULT, results.cases.scored)
    band = np.minimum(probabilities * 5, 4).astype(int)
    pairs = (
        f"{probabilities[band == b].mean():.2f} / {truth[band == b].mean():.2f}" for b in range(5)
    )
    print("Probability / share of TC+:", ", ".join(pairs))
    print(f"Training: {np.mean(results.train_s[DEFAULT]):.1f} s", end="; ")
    print(f"a page's labels, from its visits: {np.median(results.label_ms):.2f} ms")


def report_learning(results):
    """The default's truth stops after page 2, and the thesis's after 18 pages of this size."""
    cases, method = results.everything, best_of_thesis(results, "18 own pages")
    later, third_pages = list(results.pages[method]), []
    for third, model in enumerate(results.models[DEFAULT]):
        for person in np.unique(cases.person[results.third == third]):
            own, labeller = cases.scored[cases.person[cases.scored] == person], Labeller([model])
            for at in own[:2]:
                labeller.learn(cases.entries[at].page, cases.entries[at].truth)
            for at in np.intersect1d(own[2:], results.cases.scored):
                labels = labeller.label(cases.entries[at].page)
                results.add(EARLY, at, *np.array([label[2:4] for label in labels]).T)
            third_pages.append(np.intersect1d(own[2:], results.cases.scored)[0])
    print(f"F1 on the {len(later)} pages after each person's first 18")
    print(f"  default, knowing only pages 1 and 2: {results.f1(EARLY, later):.3f}")
    print(f"  {method}: {results.f1(method, later):.3f}")
    print(f"The next scored page itself, {len(third_pages)} pages: ", end="")
    print(f"{results.f1(EARLY, third_pages):.3f}")


def main(study, protocol="best-choice", seed=1):
    simulated = study == "simulated"
    entries = simulate(seed, protocol) if simulated else Source(Path(study), True, print).entries()
    results = Results(Cases.of(entries, "target", measure), 24 if simulated else 25)
    print("Simulated" if simulated else "Real", "gaze. F1 for new people (the last third alone)")
    run_default(results, DEFAULT, results.everything)
    run_default(results, "default, last second removed", results.everything, cut=True)
    if not simulated:
        run_default(results, "default, fitted on 25-image pages only", results.cases)
    run_last_look(results)
    pages, own = results.cases.scored, make_folds(results.cases, "first-18")
    thirds = [results.third[pages] == third for third in range(3)]
    folds = [replace(own[0], train=pages[~is_in], test=pages[is_in]) for is_in in thirds]
    classifiers = CLASSIFIERS if simulated else ("lse", "svm")  # the others take minutes there
    run_thesis(results, folds, "thesis", classifiers)
    for method in dict.fromkeys(best_of_thesis(results, "thesis", kind) for kind in ("aoi", "")):
        results.show(method)
    report_default(results)
    run_thesis(results, own, "18 own pages", classifiers)
    report_learning(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
