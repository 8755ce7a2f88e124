"""How well a page's condition and comprehension are predicted for new people, and how fast.

Each fold is trained and then labelled as `gazelab train` and `gazelab predict` do it, with all the
test labels hidden. In reading-or-seeking, readers who share a set of texts are held out together,
any other page with one of their texts is dropped from training, and page 1 is not scored.
Intervals hold 95% of bootstrap samples of people.

    python benchmarks/reading.py DATA [condition] [comprehension] [speed]
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from classify.features.events import page_events
from classify.models.page_training import train_page_model
from classify.online import Labeller
from classify.page import Page
from classify.scores import score_classes, score_numbers
from classify.study.pages import entries
from classify.study.tables import read_study
from tracker import Screen

MODELS = {"le": "Le's features, extra trees", "blend": "default"}
FOLDS = 5


def label(model, pages):
    labellers = defaultdict(lambda: Labeller([model]))
    for entry in pages:
        labeller = labellers[entry.participant]
        yield entry, labeller.label(entry.page)[0]
        labeller.learn(entry.page, {})


def with_interval(results, measure):
    people = defaultdict(list)
    for entry, given in results:
        people[entry.participant].append((entry.truth[given.label], given.prediction))
    groups, random = list(people.values()), np.random.default_rng(0)

    def of(chosen):
        return measure(*zip(*(pair for at in chosen for pair in groups[at]), strict=True))

    samples = [of(random.integers(len(groups), size=len(groups))) for _ in range(1000)]
    low, high = np.quantile(samples, [0.025, 0.975])
    return f"{of(range(len(groups))):.3f} ({low:.3f} to {high:.3f})"


def balanced_accuracy(truth, given):
    return score_classes(truth, given).balanced_accuracy


def spearman(truth, given):
    return score_numbers(np.array(truth, float), given).spearman


def text_splits(pages):
    texts = defaultdict(frozenset)
    for entry in pages:
        if entry.row["order"] > 1:
            texts[entry.participant] |= {entry.row["stimulus"]}
    folds = [set() for _ in range(FOLDS)]
    for shared, _ in Counter(texts.values()).most_common():
        min(folds, key=len).update(who for who in texts if texts[who] == shared)
    for people in folds:
        seen = frozenset().union(*(texts[who] for who in people))
        others = [e for e in pages if e.participant not in people]
        yield (
            [e for e in others if e.row["stimulus"] not in seen],
            [e for e in pages if e.participant in people],
        )


def condition(studies):
    pages = list(entries(read_study(studies / "reading-or-seeking")))
    print("reading-or-seeking, balanced accuracy for new readers and texts (chance: 0.5)")
    for name, title in MODELS.items():
        folds, alone = [], []
        for train, test in text_splits(pages):
            model = train_page_model(train, "condition", name)
            folds.append([pair for pair in label(model, test) if pair[0].row["order"] > 1])
            alone += [(entry, model.predict(entry.page, {})[0]) for entry, _ in folds[-1]]
        results = [pair for fold in folds for pair in fold]
        print(f"  {title}: {with_interval(results, balanced_accuracy)}")
        for fold in folds:
            readers = len({entry.participant for entry, _ in fold})
            print(f"    a fold of {readers} readers: {with_interval(fold, balanced_accuracy)}")
        print(f"    without earlier pages: {with_interval(alone, balanced_accuracy)}", flush=True)


def comprehension(studies):
    pages = list(entries(read_study(studies / "sat-comprehension")))
    people = sorted({entry.participant for entry in pages})
    readers = [set(people[fold::FOLDS]) for fold in range(FOLDS)]
    texts = sorted({entry.row["stimulus"] for entry in pages})
    for whom, unseen in (("new readers", [None]), ("new readers and texts", texts)):
        print(f"sat-comprehension, Spearman for {whom}")
        for name, title in MODELS.items():
            results = []
            for held, text in ((held, text) for held in readers for text in unseen):
                train = [
                    e for e in pages if e.participant not in held and e.row["stimulus"] != text
                ]
                model = train_page_model(train, "comprehension", name)
                given = label(model, [e for e in pages if e.participant in held])
                results += [pair for pair in given if text in (None, pair[0].row["stimulus"])]
            print(f"  {title}: {with_interval(results, spearman)}", flush=True)


def long_page(random):
    """60 s at 150 Hz on 350 words."""
    word = np.arange(350)
    boxes = np.column_stack([200 + word % 20 * 75, 90 + word // 20 * 52, [(62, 40)] * 350])
    t_ms = np.arange(9000) * 1000 / 150
    gaze_px = boxes[(t_ms // 240 * 1.4).astype(int), :2] + random.normal(25, 5, (9000, 2))
    samples, screen = np.column_stack([t_ms, gaze_px]), Screen(1920, 1080)
    names = [str(number) for number in word]
    return Page(names, boxes.astype(float), 60_000, samples, None, screen, ["words"] * 350)


def speed(studies):
    """Four conditions, as in a session. The labels are random, since only the time counts."""
    random = np.random.default_rng(0)
    pages = []
    for entry in list(entries(read_study(studies / "reading-or-seeking")))[:400]:
        truth = {"condition": "abcd"[random.integers(4)], "comprehension": random.random()}
        pages.append(entry._replace(row=entry.row | truth, truth=truth))
    labeller = Labeller([train_page_model(pages, name) for name in ("condition", "comprehension")])
    for entry in pages[:24]:
        labeller.learn(entry.page, entry.truth)
    times_ms, original = [], long_page(random)
    for _ in range(200):
        page, start = replace(original), perf_counter()
        page_events(page)
        detected = perf_counter()
        labeller.label(page)
        times_ms.append([(detected - start) * 1000, (perf_counter() - detected) * 1000])
    detector_ms, models_ms = np.median(times_ms, axis=0)
    print(f"A 60 s page at 150 Hz: events {detector_ms:.1f} ms, both labels {models_ms:.1f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (condition, comprehension, speed)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= parts.keys():
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    for wanted in sys.argv[2:] or parts:
        parts[wanted](data / "studies" if (data / "studies").is_dir() else data)
