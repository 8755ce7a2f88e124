"""Models of a whole page, on made-up readers whose styles differ by known amounts."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from classify.features.gaze import gaze_features
from classify.models.examples import Task, gather
from classify.models.files import dump_model, load_model
from classify.models.network import Network, fit_network
from classify.models.page_training import train_page_model
from classify.models.views import page_orders
from classify.online import Labeller
from classify.page import Page
from classify.predict import predict
from classify.study.pages import Entry
from tracker import GazelabError, Screen

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

STYLES = {"reading": (250, 1.0), "skimming": (190, 1.6), "proofreading": (320, 0.7)}
"""Fixation duration in ms, and words per saccade."""
WORD = np.arange(60)
BOXES = np.column_stack([200 + WORD % 12 * 120, 200 + WORD // 12 * 70, [(100.0, 40)] * 60])


def read(random, fixation_ms, step):
    word = np.cumsum(random.gamma(6, step / 6, 200)).astype(int)
    word = word[word < 60]
    durations_ms = random.gamma(8, fixation_ms / 8, len(word))
    ends_ms = np.cumsum(durations_ms + 30)
    places = BOXES[word, :2] + random.normal((50, 20), (20, 6), (len(word), 2))
    fixations = np.column_stack([ends_ms - durations_ms, durations_ms, places])
    names = [str(number) for number in WORD]
    return Page(names, BOXES, ends_ms[-1], None, fixations, Screen(1920, 1080), ["words"] * 60)


def study(seed, people=4, pages=9, styles=STYLES):
    random, found = np.random.default_rng(seed), []
    for person in range(people):
        pace = random.lognormal(0, 0.1)
        for number, style in enumerate(random.permutation(list(styles) * (pages // 3)).tolist()):
            score = {"reading": 2.5, "skimming": 1.0, "proofreading": 1.7}[style]
            row = {"participant": f"p{person}", "page": str(number), "condition": style}
            row["comprehension"] = score + random.normal(0, 0.2)
            page = read(random, styles[style][0] * pace, styles[style][1])
            found.append(Entry(row, page, row, np.zeros(60)))
    return found


def relabel(pages, **columns):
    rows = [
        e.row | {name: cells[at] for name, cells in columns.items()} for at, e in enumerate(pages)
    ]
    return [entry._replace(row=row, truth=row) for entry, row in zip(pages, rows, strict=True)]


def run(model, pages, use_truth=True):
    labellers = {entry.participant: Labeller([model], use_truth=use_truth) for entry in pages}
    return predict(pages, lambda entry: labellers[entry.participant])


@pytest.fixture(scope="module")
def comprehension():
    return train_page_model(study(1), "Comprehension")


@pytest.fixture(scope="module")
def condition(comprehension):
    return comprehension.condition


def test_new_readers_are_labelled_without_any_truth(condition, comprehension):
    pages = study(2)
    assert run(condition, pages, False).scores["condition"].balanced_accuracy > 0.9
    assert run(comprehension, pages, False).scores["comprehension"].spearman > 0.7
    assert condition.name == "linear and boosted (real gaze, 4 people)"
    assert condition.about["held_out"] == "participants"


def test_labels_carry_every_probability_or_an_interval(condition, comprehension):
    pages = study(2, pages=18)
    (label,) = condition.predict(pages[0].page, {})
    assert label.aoi is None and label.probabilities.keys() == STYLES.keys()
    assert sum(label.probabilities.values()) == pytest.approx(1, abs=1e-5)
    assert label.probability == label.probabilities[label.prediction]
    intervals = np.array([comprehension.predict(e.page, {})[0].interval for e in pages])
    truth = np.array([entry.truth["comprehension"] for entry in pages])
    assert 0.55 < np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) < 0.98


def test_a_label_uses_neither_its_own_truth_nor_later_pages(condition, comprehension):
    pages = study(3, people=1)
    changed = pages[:4] + relabel(pages[4:5], condition=["x"], comprehension=[-9])
    for model in (condition, comprehension):
        assert run(model, changed).labels.equals(run(model, pages).labels[:5])


def test_own_truth_teaches_the_model_an_unusual_reader(condition):
    odd = {"reading": (330, 0.75), "skimming": (250, 1.1), "proofreading": (200, 0.7)}
    pages = study(4, people=1, pages=48, styles=odd)
    truth = np.array([entry.truth["condition"] for entry in pages])
    unaided, aided = (
        np.mean(run(condition, pages, use).labels["prediction"].to_numpy()[24:] == truth[24:])
        for use in (False, True)
    )
    assert unaided < 0.6 and aided > 0.85


def test_truth_of_classes_that_come_once_each_changes_nothing(condition):
    pages = study(9, pages=3)
    assert run(condition, pages).labels.equals(run(condition, pages, False).labels)


def test_one_order_of_classes_for_everyone_is_not_taught():
    def first_classes(pages):
        examples = gather(pages, "condition", gaze_features)[1]
        orders = page_orders(examples, Task.of(examples, "condition"))
        assert sorted(np.concatenate(orders)) == list(range(len(pages)))
        return [pages[order[0]].truth["condition"] for order in orders]

    mixed = study(10, people=9, pages=6)
    assert first_classes(mixed) == [entry.truth["condition"] for entry in mixed[::6]]
    fixed = sorted(mixed, key=lambda entry: (entry.participant, entry.truth["condition"]))
    assert set(first_classes(fixed)) == set(STYLES)


def test_the_network_learns_a_class_that_people_do_in_opposite_ways():
    random = np.random.default_rng(0)
    people = np.arange(600) % 4
    rows = np.array([[2, 2], [-2, -2], [2, -2], [-2, 2]])[people] + random.normal(0, 0.7, (600, 2))
    network = fit_network(rows[:400], np.eye(2)[people[:400] // 2], np.ones(400), people[:400])
    scores = network.scores(rows[400:])
    assert np.mean(scores.argmax(axis=1) == people[400:] // 2) > 0.95
    copy = Network.from_json(json.loads(json.dumps(network.to_json())))
    assert np.array_equal(copy.scores(rows[400:]), scores)


def test_files_and_memories_are_plain_and_memories_do_not_grow(comprehension):
    Path("model.json").write_bytes(dump_model(comprehension))
    copy, memory, sizes = load_model(Path("model.json")), {}, []
    for entry in study(5, people=1, pages=30):
        text = json.dumps(memory, allow_nan=False)
        assert copy.predict(entry.page, json.loads(text)) == comprehension.predict(
            entry.page, memory
        )
        memory = comprehension.remember(entry.page, entry.truth, memory)
        sizes.append(text.count(","))
    assert len(set(sizes[1:])) == 1


def test_images_are_ignored_and_no_gaze_gives_the_base_rate(condition):
    entry = study(2, people=1)[0]
    images = replace(entry.page, words=None)
    assert condition.predict(images, {}) == []
    assert condition.remember(images, entry.truth, {}) == {}
    lost = replace(entry.page, samples=np.array([[0, np.nan, np.nan]]), fixations=None)
    (label,) = condition.predict(lost, {})
    assert label.probability == pytest.approx(1 / 3) and "no gaze" in label.model


@pytest.mark.parametrize("count", [1, 2, 3, 25, 200])
@pytest.mark.parametrize("interval_ms", [0, 7, 900])
def test_frozen_or_brief_gaze_still_gives_a_probability(condition, count, interval_ms):
    samples = np.column_stack([np.arange(count) * interval_ms, np.full((count, 2), 300.0)])
    page = Page(["1"], BOXES[:1], count * interval_ms, samples, words=["word"])
    assert 1 / 3 <= condition.predict(page, {})[0].probability <= 1


@pytest.mark.parametrize("count", [7, 200])
def test_features_are_the_same_on_a_screen_of_twice_the_pixels(count):
    page = study(2, people=1)[0].page
    page = replace(page, fixations=page.fixations[:count])
    fixations = page.fixations * [1, 1, 2, 2]
    large = replace(page, boxes=BOXES * 2, fixations=fixations, screen=Screen(3840, 2160))
    assert gaze_features(large) == pytest.approx(gaze_features(page), nan_ok=True)


@pytest.mark.parametrize("name", ["blend", "le"])
def test_shuffled_truth_scores_at_chance_and_the_name_says_so(name):
    pages = study(6, people=3, pages=24)
    model = train_page_model(
        relabel(pages, coin=np.random.default_rng(0).integers(2, size=72).tolist()), "coin", name
    )
    assert model.about["quality"]["coin"]["balanced_accuracy"] < 0.62
    assert "near chance: balanced accuracy" in model.name
    Path("model.json").write_bytes(dump_model(model))
    (label,) = load_model(Path("model.json")).predict(pages[0].page, {})
    assert [label] == model.predict(pages[0].page, {}) and label.prediction in (0, 1)


def test_decimal_commas_are_read_and_practice_is_left_out():
    pages = study(7, people=1, pages=12)
    cells = [f"{entry.truth['comprehension']:.2f}".replace(".", ",") for entry in pages]
    pages = relabel(pages, Score=["99", "NA", *cells[2:]], practice=[1] + [0] * 11)
    model = train_page_model(pages, "score")
    assert (model.label, model.about["pages"], model.about["held_out"]) == ("Score", 10, "pages")
    assert 0.5 < model.predict(pages[0].page, {})[0].prediction < 3


@pytest.mark.parametrize(
    ("label", "cells", "message"),
    [
        ("zzz", [1] * 9, "use one of comprehension, condition, mood, target"),
        ("mood", [1, "1.0", "1,0"] * 3, "the same mood"),
        ("mood", [1, 2] + [None] * 7, "this study has 2"),
        ("mood", [*range(8), "3o"], "also '3o'"),
    ],
)
def test_a_column_that_cannot_be_learnt_is_explained(label, cells, message):
    with pytest.raises(GazelabError, match=message):
        train_page_model(relabel(study(8, people=1), mood=cells), label)


def test_the_commands_work_on_real_fixations_without_times_or_aois(gazelab, shared):
    source = shared / "studies" / "viewing-tasks"
    pages = pl.read_csv(source / "pages.csv").filter(pl.col("order") <= 4)
    fixations = pl.read_csv(source / "fixations.csv.gz").join(
        pages, ["participant", "page"], "semi"
    )
    for folder, table in (("known", pages), ("hidden", pages.drop("condition"))):
        Path(folder).mkdir()
        table.write_csv(f"{folder}/pages.csv")
        fixations.write_csv(f"{folder}/fixations.csv")
    assert "balanced accuracy" in gazelab("train", "known", "--label", "CONDITION", "--out", "m")
    assert "balanced accuracy" in gazelab("predict", "m", "known", "--ignore-truth", "--out", "a")
    assert "accuracy" not in gazelab("predict", "m", "hidden", "--out", "b")
    labels = pl.read_csv("b")
    assert labels.equals(pl.read_csv("a")) and len(labels) == len(pages)
    assert set(labels["prediction"]) == set(pages["condition"])
