import numpy as np
import polars as pl
import pytest
from scipy.special import expit

from classify.annotation.combining import annotate
from classify.annotation.content import Content
from classify.scores import score

ITEMS = [f"image {number}" for number in range(400)]
TARGETS = 20


def descriptors(random, count=400):
    rows = random.normal(size=(count, 20))
    rows[:TARGETS, :4] += 2
    return rows


def search(random, shuffled):
    """Targets come about eight times as often as other images, and five never come."""
    rows = []
    for page in range(20):
        images = [*random.choice(15, 5, False), *TARGETS + random.choice(380, 19, False)]
        gaze = expit(random.normal(np.where(np.arange(24) < 5, 1, -3), 1.5))
        for aoi, probability in enumerate(random.permutation(gaze) if shuffled else gaze):
            rows.append((ITEMS[images[aoi]], "cat", "p", str(page), str(aoi), probability, 1))
    names = ["item", "concept", "participant", "page", "aoi", "probability", "simulated"]
    return pl.DataFrame(rows, names, orient="row").with_columns(model=pl.lit("made up"))


def mean_aucs(shuffled, runs):
    random, aucs = np.random.default_rng(1), []
    content = Content(descriptors(random))
    for _ in range(runs):
        table = annotate(search(random, shuffled), ITEMS, content)
        table = table.with_columns(target=pl.col("item").is_in(ITEMS[:TARGETS]))
        shown, never = table.filter(pl.col("showings") > 0), table.filter(showings=0)
        cases = (shown, "gaze_probability"), (shown, "probability"), (never, "probability")
        aucs.append([score(t["target"], t["decision"], t[name]).auc for t, name in cases])
    return np.mean(aucs, axis=0)


def test_gaze_finds_targets_that_were_never_shown():
    assert mean_aucs(shuffled=False, runs=2).min() > 0.95


def test_shuffled_gaze_scores_at_chance_though_targets_come_more_often():
    assert mean_aucs(shuffled=True, runs=60) == pytest.approx(0.5, abs=0.05)


def test_an_images_own_label_is_not_in_its_content_score():
    random = np.random.default_rng(2)
    content, labelled, labels = Content(descriptors(random)), np.arange(50), random.random(50)
    without = content.scores(labelled[1:], labels[1:])
    with_it = content.scores(labelled, labels)
    assert with_it[0] == pytest.approx(without[0])
    assert with_it[1:] != pytest.approx(without[1:])


def test_a_collection_beyond_the_landmarks_does_not_depend_on_its_order():
    rows, labelled = descriptors(np.random.default_rng(3), 1100), np.arange(10, 200)
    labels = (labelled < TARGETS).astype(float)
    scores = Content(rows).scores(labelled, labels)
    assert Content(rows[::-1]).scores(1099 - labelled, labels)[::-1] == pytest.approx(scores)
    assert scores[:10].mean() > scores[200:].mean() + 0.2


def test_identical_pictures_leave_the_order_to_gaze():
    shown = search(np.random.default_rng(4), shuffled=False)
    table = annotate(shown, ITEMS, Content(np.ones((400, 5)))).filter(pl.col("showings") > 0)
    assert table.select(pl.corr("probability", "gaze_probability", method="spearman")).item() > 0.99
