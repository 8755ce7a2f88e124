import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from classify.models.files import starting_model
from experiment.cli import main
from stimuli.drawings import Drawings


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One person's search for buildings, among two thirds of the images in `all`."""
    folder, drawings = tmp_path_factory.mktemp("annotate"), Drawings()
    for number, item in enumerate(drawings.items):
        for part in ["all", "shown"] if number % 3 else ["all"]:
            path = folder / part / f"{item.name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            drawings.tile(item.name, 64).save(path)
    block = '[[block]]\nscenario = "all-in-page"\npages = 8\nconcept = "building"'
    (folder / "study.toml").write_text(f'[images]\nfolder = "shown"\n{block}')
    for command in (
        "simulate @study.toml --participants 1 --seed 1 --data @data",
        "export @data --out @tables",
        "annotate @data --images @all --out @result",
    ):
        assert main([str(folder / w[1:]) if w[0] == "@" else w for w in command.split()]) == 0
    return folder


def annotations(folder):
    return pl.read_csv(Path(folder) / "annotations.csv")


def assert_same(folder, study, names=None):
    expected = annotations(study / "result").with_columns(pl.col("item").replace(names or {}))
    assert_frame_equal(annotations(folder).sort("item"), expected.sort("item"), abs_tol=1e-5)


def flatten(study):
    """Names that say nothing, in another order."""
    items = sorted(annotations(study / "result")["item"], key=lambda name: name[::-1])
    names = {item: f"{number}.png" for number, item in enumerate(items)}
    Path("flat").mkdir()
    for old, new in names.items():
        shutil.copy(study / "all" / old, Path("flat", new))
    return names


def test_annotations_name_the_model_that_they_rest_on(study):
    for folder in ("result", "tables"):
        assert set(annotations(study / folder)["model"]) == {
            "starting model (mostly simulated gaze)"
        }


def test_the_whole_collection_is_annotated_and_scored_apart(study):
    table = annotations(study / "result")
    assert len(table) == len(Drawings().items)
    never = table.filter(shown=0)
    assert len(never) >= len(table) / 3
    assert never["gaze_probability"].is_null().all()
    assert never["probability"].equals(never["content_probability"])
    scores = pl.read_csv(study / "result" / "scores.csv").filter(pl.col("concept").is_null())
    for group in ("shown", "never shown"):
        row = scores.filter(group=group, method="gaze plus content").row(0, named=True)
        assert row["f1"] > row["trivial_f1"] + 0.25
        assert row["simulated"] == 1
    assert "Simulated gaze." in (study / "result" / "index.html").read_text(encoding="utf-8")


def test_neither_names_nor_truth_nor_live_labels_are_read(study, gazelab):
    names = flatten(study)
    Path("blind").mkdir()
    for table in ("pages", "samples"):
        shutil.copy(study / "tables" / f"{table}.csv", "blind")
    aois = pl.read_csv(study / "tables" / "aois.csv").drop("target", "concept", "giveaway")
    aois.with_columns(pl.col("item").replace(names)).write_csv("blind/aois.csv")
    gazelab("annotate", "blind", "--images", "flat", "--out", "out")
    assert_same("out", study, names)
    assert not Path("out/scores.csv").exists()


def test_renamed_copies_of_the_shown_images_are_recognised(study, gazelab):
    names = flatten(study)
    gazelab("annotate", study / "data", "--images", "flat", "--out", "out")
    assert_same("out", study, names)
    assert set(pl.read_csv("out/scores.csv")["group"]) == {"shown"}


def test_tables_find_their_images_by_file_name_in_renamed_folders(study, gazelab):
    shutil.copytree(study / "all", "moved/deeper")
    gazelab("annotate", study / "tables", "--images", "moved", "--out", "out")
    names = {item: f"deeper/{item}" for item in annotations(study / "result")["item"]}
    assert_same("out", study, names)


def test_the_collection_is_the_protocols_by_default(study, gazelab):
    gazelab("annotate", study / "data", "--out", "out")
    assert len(annotations("out")) == len(list((study / "shown").rglob("*.png")))


def test_tables_without_images_give_gaze_alone(study, gazelab):
    assert "gaze alone; add --images" in gazelab("annotate", study / "tables", "--out", "out")
    table = annotations("out").filter(pl.col("showings") > 0)
    assert table["probability"].equals(table["gaze_probability"])


def test_tables_of_the_built_in_drawings_need_no_folder(simulated_study, gazelab):
    gazelab("annotate", simulated_study / "tables", "--out", "out")
    table = annotations("out")
    assert set(table["item"]) == {item.name for item in Drawings().items}
    assert table["content_probability"].null_count() == 0


def test_lost_replaced_and_unreadable_images_keep_their_rows(study, gazelab):
    shutil.copytree(study / "all", "images")
    lost, replaced = annotations(study / "result").filter(pl.col("showings") > 0)["item"][:2]
    Path("images", lost).unlink()
    Path("images", replaced).write_text("not the picture that was shown")
    said = gazelab("annotate", study / "data", "--images", "images", "--out", "out")
    assert "2 shown image(s)" in said and "1 image(s) are annotated without" in said
    rows = {row["item"]: row for row in annotations("out").iter_rows(named=True)}
    for name in (lost, f"{replaced} (as shown)"):
        assert rows[name]["probability"] == rows[name]["gaze_probability"] > 0
    assert rows[replaced]["decision"] is None


def test_bad_input_is_refused_with_its_cause(study, gazelab):
    def error(*options):
        return gazelab("annotate", study / "data", *options, fails=True)

    Path("other").mkdir()
    assert "holds no images" in error("--images", "other")
    Drawings().tile("bird/owl", 20).save("other/new.png")
    assert "none of the study's images" in error("--images", "other")
    assert "does not exist" in error("--images", "nowhere")
    assert "name a model of target" in error("--model", starting_model("condition"))
    assert "No ONNX or DINOv2" in error("--embedding", "other")
    assert "index.html" in error("--out", study / "result")
