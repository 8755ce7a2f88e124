"""The scenarios that show one picture a page, and what models get of such a page."""

from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest
from PIL import Image

from classify.models.base import Model
from classify.page import Page
from classify.pupil import pupil_trace
from experiment.export.sources import Source
from experiment.scenarios.base import Materials
from experiment.scenarios.viewing_design import TASKS, in_runs
from experiment.screens.scales import SCALES
from experiment.session import labeller
from experiment.session.plan import Request, make_plan, make_style
from experiment.settings.protocol import load_protocol
from tests.helpers import make_images, only_session, table, write_protocol

SMALL = ("--screen", "800x500")
VIEWING = '[[block]]\nscenario = "viewing-tasks"\n'


def simulate(gazelab, protocol, pages, *options, people=1, data="data"):
    sizes = ("--participants", people, "--pages", pages, "--seed", 1, *SMALL)
    return gazelab("simulate", protocol, *sizes, "--data", data, *options)


def viewings(name, group=0, pages=None, seen=()):
    protocol = load_protocol(name)
    style = make_style(protocol, (800, 500), None)
    request = Request(group, pages, seen=seen)
    return make_plan(Materials(protocol.images), protocol, style, request).blocks[0].viewings


def read(folder):
    return list(Source(Path(folder), True, print).entries())


@dataclass
class Witness(Model):
    """Keeps all that a model is shown."""

    prepared: list = field(default_factory=list)
    labelled: dict = field(default_factory=dict)
    learnt: list = field(default_factory=list)

    def prepare(self, scene):
        self.prepared.append(scene.key)

    def predict(self, page, memory):
        if page.frame:
            assert page.scene.key == self.prepared[-1]
            self.labelled[page.scene.key] = page
        return []

    def remember(self, page, truth, memory):
        self.learnt.append((page.scene.key, truth[self.label]))
        return memory

    def to_json(self):
        return {}


@pytest.mark.parametrize(
    ("protocol", "label"), [("viewing-tasks", "condition"), ("image-ratings", "valence")]
)
def test_a_model_sees_the_same_page_live_in_the_session_and_in_the_export(
    gazelab, monkeypatch, protocol, label
):
    witness, usual = Witness(label, "witness"), labeller.Labeller
    monkeypatch.setattr(labeller, "Labeller", lambda _, *rest: usual([witness], *rest))
    simulate(gazelab, protocol, 4)
    gazelab("export", "data", "--out", "out")
    assert not table("out", "dictionary")["meaning"].has_nulls()
    for folder in ("data", "out"):
        entries = read(folder)
        assert [entry.page.scene.key for entry in entries] == witness.prepared
        for entry, (key, truth) in zip(entries, witness.learnt, strict=False):
            assert (key, str(truth)) == (entry.page.scene.key, str(entry.truth[label]))
        for entry in entries:
            page, live = entry.page, witness.labelled[entry.page.scene.key]
            assert (page.frame, page.duration_ms) == (live.frame, live.duration_ms)
            assert page.scene.open().size == page.frame[2:]
            np.testing.assert_array_equal(page.samples, live.samples)
            np.testing.assert_array_equal(page.pupil, live.pupil)
            assert 2 < np.nanmean(page.pupil[:, 1]) < 6


def test_viewing_tasks_last_equally_long_store_answers_and_are_labelled_by_a_given_model(gazelab):
    simulate(gazelab, "viewing-tasks", 16, people=2)
    gazelab("export", "data", "--out", "out")
    pages, responses = table("out", "pages"), table("out", "responses")
    assert set(pages["duration_ms"]) == {2000}
    assert dict(pages["condition"].value_counts().iter_rows()) == dict.fromkeys(TASKS, 8)
    searches = pages.filter(condition="object_search")
    assert searches["present"].sum() == 4
    assert (searches["correct"] == ((searches["answer"] == "yes") == searches["present"])).all()
    assert pages.filter(condition="explicit_judgement")["click_x"].is_between(0, 1).sum() == 8
    assert sorted(responses["item"]) == ["point"] * 8 + ["present"] * 8 + ["side"] * 8
    assert responses["rt_ms"].is_between(300, 1600).all()
    assert len({entry.page.scene.key for entry in read("out")}) == 16
    assert not Path("out/labels.csv").exists() or table("out", "labels").is_empty()

    gazelab("train", "data", "--label", "condition", "--out", "task.json")
    both = write_protocol(f'{VIEWING}[[block]]\nscenario = "reading"\n')
    simulate(gazelab, both, 4, "--model", "task.json", data="live")
    gazelab("export", "live", "--out", "live-out")
    labels = table("live-out", "labels")
    given = labels.filter(label="condition").join(table("live-out", "pages"), on="page")
    assert given["scenario"].to_list() == ["viewing-tasks"] * 2
    gazelab("predict", "session", "live-out", "--out", "again.csv")
    assert table(".", "again").equals(labels)
    refused = ("simulate", "reading", "--participants", 1, "--model", "task.json")
    assert "does not fit" in gazelab(*refused, fails=True)


def test_tasks_are_counterbalanced_over_pictures_and_places():
    groups = [in_runs(TASKS, range(32), 4, group, Random(group)) for group in range(4)]
    assert len({(one.picture, one.task) for group in groups for one in group}) == 32 * 4
    assert len({(i, one.task) for group in groups for i, one in enumerate(group)}) == 32 * 4
    assert all(len({one.task for one in groups[0][i : i + 4]}) == 1 for i in range(0, 32, 4))

    between = write_protocol(f'{VIEWING}design = "Between"\npages = 6\n')
    people = [viewings(between, group) for group in range(4)]
    assert [{one.task for one in person} for person in people] == [{task} for task in TASKS]
    assert len({frozenset(one.picture.name for one in person) for person in people}) == 1
    seen = {one.picture.name for one in people[0]}
    assert not seen & {one.picture.name for one in viewings(between, seen=seen)}


def test_own_pictures_are_searched_by_their_folders_or_by_a_table(gazelab):
    make_images("photos", {"cat": 2, "dog": 2})
    search = f'{VIEWING}tasks = ["Object search"]\n[images]\nfolder = "photos"\n'
    by_folder = viewings(write_protocol(search), pages=4)
    assert sum(one.picture.name.startswith(one.sought) for one in by_folder) == 2
    assert "needs 100 pictures" in gazelab("check", "study.toml", fails=True)

    rows = "Image;Objects\nCAT\\0.png;ball, Cup\ncat/1;cup\ndog/0.png;key\ndog/1.png;key\n"
    Path("objects.csv").write_text(rows)
    listed = viewings(write_protocol(search + 'contents = "objects.csv"\n'), pages=4)
    holds = {one.picture.name: one.picture.holds for one in listed}
    assert (holds["cat/0.png"], holds["cat/1.png"]) == (["Cup", "ball"], ["Cup"])
    assert sum(one.present for one in listed) == 2
    simulate(gazelab, "study.toml", 2)
    assert read("data")[0].page.scene.open().size == (533, 400)
    for row, problem in (("0.png;key", "several images"), ("bat.png;key", "no such image")):
        Path("objects.csv").write_text(f"{rows}{row}\n")
        assert problem in gazelab("check", "study.toml", fails=True)


def test_ratings_are_shuffled_and_the_export_keeps_the_gaze_that_models_do_not_get(gazelab):
    simulate(gazelab, "image-ratings", 3)
    gazelab("export", "data", "--out", "out")
    pages = table("out", "pages")
    assert pages["scale_order"].n_unique() == pages["reversed_scales"].n_unique() == 3
    stored = pages.unpivot(SCALES, index="page", variable_name="item").sort("page", "item")
    assert table("out", "responses").select(stored.columns).sort("page", "item").equals(stored)
    assert table("out", "fixations")["x_px"].max() > 500
    for entry in read("out"):
        assert np.nanmax(entry.page.samples[:, 1]) < 400
        assert entry.page.duration_ms < entry.row["duration_ms"] - 5000
    gazelab("report", only_session().path, "--out", "report")


def test_what_happens_on_the_scales_leaves_no_trace_in_a_page():
    def page(*stays):
        x_px = np.concatenate([np.full(count, x) for x, count in stays])
        t_ms = np.arange(len(x_px)) * 10.0
        boxes = np.array([[0.0, 0, 100, 100], [200, 0, 100, 100]])
        samples, pupil = np.column_stack([t_ms, x_px, x_px * 0 + 50]), np.column_stack([t_ms, x_px])
        aois, frame = ["image", "scales"], (0, 0, 100, 100)
        return Page(aois, boxes, len(t_ms) * 10, samples, frame=frame, pupil=pupil)

    first = (20, 30), (np.nan, 5), (40, 30)
    alone = page(*first, (80, 30))
    cut = page(*first, (250, 70), (np.nan, 9), (260, 9), (np.nan, 4), (80, 30), (250, 99))
    cut = cut.without_scales()
    assert cut.duration_ms == alone.duration_ms
    np.testing.assert_array_equal(cut.samples, alone.samples)
    np.testing.assert_array_equal(cut.pupil, alone.pupil)
    assert len(page((250, 10)).without_scales().samples) == 0


def test_a_lost_eye_makes_no_jump_in_pupil_size():
    nan, sizes = np.nan, np.full((5, 4), np.nan)
    assert pupil_trace(np.arange(5.0), sizes) is None
    sizes[:, 2:] = [[300, 500], [nan, 500], [300, 0], [nan, nan], [300, 500]]
    np.testing.assert_array_equal(pupil_trace(np.arange(5.0), sizes)[:, 1], [400] * 3 + [nan, 400])


def test_foreign_tables_give_a_scene_only_from_inside_their_folder():
    Path("study").mkdir()
    picture = Image.new("RGB", (100, 50))
    picture.paste("red", (10, 10, 30, 40))
    for path in ("study/half.png", "outside.png"):
        picture.save(path)
    ids = {"participant": "p", "page": ["1", "2"]}
    screen = {"screen_w_px": 200, "screen_h_px": 100}
    tables = {
        "pages": {"picture": ["half.png", "../outside.png"], **screen},
        "aois": {"aoi": "image", "x_px": 20, "y_px": 20, "w_px": 40, "h_px": 60},
        "samples": {"t_ms": 0, "x_px": 30, "y_px": 30, "Pupil": [812, None]},
    }
    for name, columns in tables.items():
        pl.DataFrame(ids | columns).write_csv(f"study/{name}.csv")
    inside, outside = (entry.page for entry in read("study"))
    assert inside.scene.open().getcolors() == [(20 * 30, (255, 0, 0))]
    assert inside.pupil.tolist() == [[0, 812]]
    assert outside.scene is outside.pupil is None
