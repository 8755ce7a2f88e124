import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import correlate

from classify.evaluation.pages.boisvert.importance import _moves, out_of_bag_importance
from classify.features.boisvert import content, looks
from classify.features.boisvert.pupil import PUPIL, pupil
from classify.features.boisvert.sets import SETS, table, vector
from classify.models.forest import RandomForest
from classify.models.trees import mean_leaf, plain_trees
from classify.page import Page
from classify.ratings import rating_columns
from classify.scene import ShownScene
from classify.statistics.jade import jade
from stimuli import texture
from tracker import Screen

MIDDLE = np.array([[0.5, 0.5]])


def page(points, **more):
    fixations = np.column_stack([np.full((len(points), 2), np.nan), np.reshape(points, (-1, 2))])
    return Page([], np.empty((0, 4)), 0, fixations=fixations, screen=Screen(800, 600), **more)


def noise(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (405, 405), np.uint8))


def test_places_count_within_the_frame_only():
    seen = page([(110, 110), (700, 300), (140, 150), (390, 110)], frame=(100, 100, 300, 300))
    assert looks.count(seen) == [3]
    assert looks.amplitudes(seen)[:3] == pytest.approx([50, np.hypot(250, 40), 0])
    assert looks.regions(seen).tolist() == [3, 2, 1, 0, 0, 2, 0, 1, 0, 0, 0, 0, 0, 0]


def test_density_peaks_at_the_fixation_and_falls_off_by_a_fifteenth_of_the_side():
    grid = looks.density(page([(800 * 20.5 / 27, 600 * 5.5 / 27)])).reshape(27, 27)
    assert grid[5, 20] == 1
    assert grid[[6, 5], [20, 19]] == pytest.approx(np.exp(-((15 / 27) ** 2) / 2))


def test_sets_have_the_thesis_sizes_or_say_what_they_need():
    shown = page([(200, 200), (400, 300)], scene=ShownScene(noise(0), None))
    sizes = {name: len(found) for name in SETS if (found := vector(shown, name)) is not None}
    assert sizes == {name: len(SETS[name].names) for name in SETS.keys() - {"saccades", "pupil"}}
    assert [sizes[name] for name in ("density", "lm", "hog", "regions")] == [729, 96, 62, 14]
    needs = [table([page([(1, 1)])], name) for name in ("hog", "saccades", "pupil")]
    assert needs == ["the pages' pictures", "the times of the fixations", "pupil size"]


def test_each_picture_is_worked_on_once_however_the_pages_are_ordered(monkeypatch):
    made, real = [], content.Texture
    monkeypatch.setattr(content, "Texture", lambda picture: made.append(1) or real(picture))
    pages = [page([(90, 90)], scene=ShownScene(noise(100 + n % 10), None)) for n in range(30)]
    for name in ("lm", "hog", "gist"):
        assert np.array_equal(*table(pages, name)[1][[3, 13]])
    assert len(made) == 10


def test_filters_at_a_point_equal_the_convolution():
    found = texture.Texture(noise(1)).leung_malik(np.array([[3.5, 20.5]]) / 405)[0]
    corner = np.asarray(noise(1))[:50, :50] / 255
    assert found[::7] == pytest.approx([correlate(corner, f)[20, 3] for f in texture._bank()[::7]])


def test_a_vertical_edge_excites_the_vertical_filters_and_bins():
    step = np.tile(np.arange(405) > 202, (405, 1)).astype(np.uint8) * 255
    rising, falling, lying = (
        texture.Texture(Image.fromarray(pixels)) for pixels in (step, 255 - step, step.T)
    )
    assert texture.FILTERS[abs(rising.leung_malik(MIDDLE)[0, :6]).argmax()] == "edge_1_90deg"
    assert np.flatnonzero(rising.hog(MIDDLE)[0, :27] > 0.01).tolist() == [0, 18]
    assert np.flatnonzero(falling.hog(MIDDLE)[0, :27] > 0.01).tolist() == [9, 18]
    angles = [one.gist.reshape(4, 8, 16).sum(axis=(0, 2)).argmax() for one in (rising, lying)]
    assert angles == [0, 4]


def test_a_blink_and_its_half_closed_lid_leave_the_pupil_features_alone():
    t_ms = np.arange(0, 1400, 10.0)
    sizes = 3 + t_ms / 1000
    sizes[45:65], sizes[50:60] = 1, np.nan
    found = dict(zip(PUPIL, pupil(page([], pupil=np.column_stack([t_ms, sizes]))), strict=True))
    assert (found["pupil_samples"], found["pupil_valid_samples"]) == (140, 111)
    assert (found["pupil_min"], found["pupil_500_ms"]) == pytest.approx((3, 3.55))
    assert np.isnan(found["pupil_1500_ms"])


@pytest.mark.parametrize("classes", [True, False])
def test_importance_finds_the_telling_feature_and_saved_trees_agree(classes):
    rows = np.random.default_rng(0).normal(size=(300, 6)).astype(np.float32)
    answers = (rows[:, 2] > 0) * 1.0 if classes else rows[:, 2].astype(float)
    forest = RandomForest(classes, trees=21).fit(rows, answers)
    rises = out_of_bag_importance(forest, rows, answers)
    assert rises[2] > 0.3 and abs(np.delete(rises, 2)).max() < 0.05

    tree, pages = forest.fitted.estimators_[0], np.arange(len(rows))
    moved, feature, _, leaves = _moves(tree.tree_, rows, pages)
    for column in range(6):
        shuffled, expected = rows.copy(), tree.apply(rows)
        shuffled[:, column] = np.roll(rows[:, column], 1)
        expected[moved[feature == column]] = leaves[feature == column]
        assert np.array_equal(tree.apply(shuffled), expected)

    trees = plain_trees(forest.fitted, 1 + classes)
    theirs = forest.fitted.predict_proba(rows)[:, 1] if classes else forest.predict(rows)
    assert [mean_leaf(trees, row.tolist())[-1] for row in rows] == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_jade_unmixes_known_sources(seed):
    random, count = np.random.default_rng(seed), 4000
    sources = np.column_stack(
        [random.uniform(size=count), random.laplace(size=count), random.integers(2, size=count)]
    )
    mixing = np.linalg.qr(random.normal(size=(8, 3)))[0].T + random.normal(0, 0.1, (3, 8))
    mixed = sources / sources.std(axis=0) @ mixing
    found = jade(mixed)
    assert found.sources.shape == (count, 3)
    assert abs(np.corrcoef(sources.T, found.sources.T)[:3, 3:]).max(axis=1).min() > 0.99
    assert found.sources @ found.weights == pytest.approx(mixed - mixed.mean(axis=0))


def test_only_ratings_count_as_ratings():
    others = ("order", "duration_ms", "invalid_samples", "condition", "n_correct", "stimulus")
    rows = [
        dict.fromkeys(others, n)
        | {"Liking": f"{n},5" if n else "NA", "correct": n % 2, "note": "a"}
        for n in range(5)
    ]
    assert list(found := rating_columns(rows)) == ["Liking"]
    assert found["Liking"] == pytest.approx([np.nan, 1.5, 2.5, 3.5, 4.5], nan_ok=True)
