import json
import re
import shutil
from html import unescape
from pathlib import Path

import polars as pl
import pytest
from PIL import Image
from sklearn.metrics import precision_recall_fscore_support

from experiment.session import withdrawal
from experiment.session.notes import add_note, flag_page
from experiment.session.stored import Session, session_folders
from tests.browser import browser_page
from tests.helpers import table

MARKUP = '</script><img src=x onerror="document.title=1"> $x^$ {{7*7}} 漢'


def words(path):
    html = re.sub(r"<(script|style).*?</\1>", "", Path(path).read_text("utf-8"), flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def write_tables(folder="tables", people=("ann", "bob"), **more):
    """Each person looks left and then right on page 1, and has no gaze on page 2."""
    pages = {"page": ["1", "2"], "screen_w_px": 800, "screen_h_px": 600, "duration_ms": 2000}
    fixations = {"page": "1", "onset_ms": [0, 1000], "duration_ms": [300, 900]}
    aois = {"page": "1", "aoi": ["a", "b"], "x_px": [100, 500], "y_px": 200, "target": [0, 1]}
    tables = {
        "pages": pages,
        "fixations": fixations | {"x_px": [200, 600], "y_px": 300},
        "aois": aois | {"w_px": 200, "h_px": 200},
    }
    Path(folder).mkdir(exist_ok=True)
    for name in {*tables, *more}:
        rows = pl.DataFrame(tables.get(name, {}) | more.get(name, {}))
        everyone = pl.DataFrame({"participant": people}).join(rows, how="cross")
        everyone.write_csv(f"{folder}/{name}.csv")
    return folder


@pytest.fixture
def sessions(simulated_study):
    for folder in session_folders(simulated_study / "sessions")[:2]:
        shutil.copytree(folder, Path("data", folder.name))
    return [Session(folder) for folder in session_folders(Path("data"))]


def test_sessions_and_their_tables_give_the_same_true_figures(gazelab, sessions):
    add_note(sessions[0], "A yawn")
    flag_page(sessions[0], "s1p02", True)
    assert "2 sessions, 2 of them simulated" in gazelab("report", "data", "--out", "report")
    gazelab("export", "data", "--out", "tables", "--format", "parquet")
    gazelab("export", "data", "--out", "csv")
    gazelab("report", "tables", "--out", "again")
    index = words("report/index.html")
    assert (
        index.partition("Participants Each")[2]
        == (words("again/index.html").partition("Participants Each")[2])
    )
    assert "Participants Each" in index

    pages, key = table("csv", "pages"), ["participant", "page"]
    images = (
        table("csv", "aois")
        .join(pages.filter(practice=0, usable=1).select(key), on=key)
        .join(table("csv", "labels"), on=[*key, "aoi"])
    )
    truth = images["target"]
    scores = precision_recall_fscore_support(truth, images["prediction"], average="binary")
    trivial = precision_recall_fscore_support(truth, [1] * len(truth), average="binary")[2]
    assert "precision {:.2f}, recall {:.2f} and F1 {:.2f}".format(*scores) in index
    assert f"against F1 {trivial:.2f}" in index
    assert f"{pages['invalid_samples'].sum() / pages['samples'].sum():.1%} held no gaze" in index
    for text in (index, words("report/session-sim01_s1.html")):
        for expected in (
            "Simulated data",
            "A yawn",
            "flagged as the wrong task: 1",
            "OpenMoji",
            "accuracy was",
        ):
            assert expected in text


def test_a_damaged_session_is_named_and_a_damaged_picture_costs_only_itself(gazelab, sessions):
    samples = sessions[1].path / "part-1/samples.bin"
    samples.write_bytes(samples.read_bytes()[: samples.stat().st_size // 2])
    (sessions[0].path / "part-1/s1p02.png").write_bytes(b"\x89PNG")
    assert sessions[1].path.name in gazelab("report", "data", "--out", "report", fails=True)
    gazelab("export", "data", "--out", "tables", fails=True)
    gazelab("report", "tables", "--out", "again")
    lost = table("tables", "pages").filter(participant="sim02", usable=0)
    for name in ("report/index.html", "report/session-sim02_s1.html", "again/index.html"):
        text = words(name)
        assert "sim02, session 1 is damaged" in text and "part-1/samples.bin is cut" in text
        assert f"Left out {len(lost)} of" in text
        for page, task, because in lost.select("page", "scenario", "unusable_because").rows():
            assert f"{page} {task} {because}" in text
    assert "picture of 1 page(s) could not" in words("report/session-sim01_s1.html")


def test_a_withdrawal_finds_a_report_in_its_default_place(gazelab, sessions):
    gazelab("report", sessions[0].path)
    (result,) = withdrawal.find(Path("data"), "sim01").results
    assert {path.name for path in result.glob("[!.]*")} == {"index.html", "session-sim01_s1.html"}


def test_simulated_pages_are_pooled_only_if_asked(gazelab):
    write_tables(pages={"simulated": [0, 1]})
    gazelab("report", "tables", "--out", "real")
    assert "viewed 2 pages" in words("real/index.html")
    assert "Left out 2 simulated" in words("real/index.html")
    gazelab("report", "tables", "--out", "all", "--include-simulated")
    assert "pool real data with 2 simulated sessions" in words("all/index.html")


def test_only_an_earlier_report_is_replaced(gazelab):
    gazelab("report", write_tables(people=("ann", "Ann", "bob")), "--out", "out")
    assert len({path.name.lower() for path in Path("out").glob("[!.]*")}) == 4
    shutil.copy("out/session-bob.html", "out/session-kept.html")
    gazelab("report", write_tables(people=("cy",)), "--out", "out")
    names = {"index.html", "session-cy.html", "session-kept.html"}
    assert {path.name for path in Path("out").glob("[!.]*")} == names
    gazelab("report", write_tables(people=("di",)), "--out", "out")
    assert not Path("out/session-cy.html").exists()
    gazelab("report", write_tables(people=("cy",)), "--out", "out")
    for name in ("session-cy.html", "index.html"):
        Path("out", name).write_text("mine")
        assert name in gazelab("report", "tables", "--out", "out", fails=True)
        assert Path("out", name).read_text() == "mine"
    assert "is a file" in gazelab("report", "tables", "--out", "out/index.html", fails=True)
    assert {path.name for path in Path("out").glob("[!.]*")} == names


def test_page_labels_are_scored_however_they_are_spelled(gazelab):
    labels = {
        "page": ["1", "2", "1", "2"],
        "label": ["condition", "condition", "rating", "rating"],
        "prediction": ["Skim", "skim", "2", "4.0"],
        "probability": [0.9, 0.6, None, None],
    }
    pages = {"condition": ["skim", "read"], "rating": [1, 5]}
    write_tables(pages=pages, labels=labels, fixations={"page": ["1", "2"]})
    gazelab("report", "tables", "--out", "out")
    index = words("out/index.html")
    assert "Truth read 0 0% 2 100% skim 0 0% 2 100%" in index
    assert "balanced accuracy 0.50 (chance 0.50)" in index
    assert "error of 1.00 (2.00 for always giving the mean)" in index
    write_tables(labels=labels | {"page": ["1"] * 4})
    assert "labels.csv, row" in gazelab("report", "tables", "--out", "out", fails=True)


def test_methods_use_the_validation_that_pages_were_recorded_under(gazelab):
    calibrations = {"validation": [1, 2, 3], "session_ms": [10, 20, 9000], "passed": [0, 1, 0]}
    write_tables(
        people=("ann",),
        pages={"session_ms": [100, 3000]},
        calibrations=calibrations | {"accuracy_deg": [3.0, 0.4, 2.0]},
        gaps={"page": ["2"], "kind": "outage", "session_ms": 61_000, "duration_ms": 1500},
    )
    gazelab("report", "tables", "--out", "out")
    text = words("out/session-ann.html")
    for expected in ("accuracy was 0.40°", "dropped out 1 time, for 1.5 s", "1:01 2 outage 1,500"):
        assert expected in text
    assert "failed validation" not in text


def test_a_study_is_titled_by_its_protocol_and_one_session_opens_on_itself(gazelab, sessions):
    gazelab("report", "data", "--out", "all")
    gazelab("report", sessions[0].path, "--out", "one")
    assert words("all/index.html").startswith("image-search: 2 participants")
    assert words("one/index.html").startswith("sim01, session 1")
    assert 'id="viewer"' in Path("one/index.html").read_text("utf-8")
    assert 'href="index.html"' not in Path("one/index.html").read_text("utf-8")


def test_times_before_zero_and_degrees_of_an_assumed_screen(gazelab):
    gaps = {"kind": "outage", "session_ms": [-1000, -61_500, -200], "duration_ms": [11, 22, 33]}
    calibrations = {"validation": [1, 2], "session_ms": [0, 2000], "accuracy_deg": [0.4, 0.8]}
    for geometry in ("assumed", "measured"):
        rows = calibrations | {"geometry": geometry}
        write_tables(pages={"session_ms": [100, 3000]}, gaps=gaps, calibrations=rows)
        gazelab("report", "tables", "--out", geometry)
    text = words("assumed/session-ann.html")
    assert "-1:01 outage 22 -0:01 outage 11 0:00 outage 33" in text
    assert "Accuracy, on an assumed screen 0.60° mean of 2 validations used" in text
    assert "Accuracy (°, assumed screen)" in text
    assert "0.60 assumed" in words("assumed/index.html")
    assert "Accuracy 0.60°" in words("measured/session-ann.html")


def test_pictures_come_only_from_the_study_and_shared_ones_are_pooled(gazelab):
    write_tables(pages={"picture": ["inside.png", "../outside.png"]})
    for path in ("tables/inside.png", "outside.png"):
        Image.new("RGB", (400, 300), "white").save(path)
    gazelab("report", "tables", "--out", "out")
    data = re.search(
        'id="page-data">(.*)</script>', Path("out/session-ann.html").read_text("utf-8")
    )
    assert [bool(page["picture"]) for page in json.loads(data[1])["pages"]] == [True, False]
    assert "fixation time of 2 participants" in words("out/index.html")


def test_a_recording_with_no_stimuli_is_reported(gazelab):
    gazelab("record", "--participant", "p", "--seconds", "0.5", "--tracker", "sim", "--data", "d")
    gazelab("report", "d", "--out", "out")
    text = words("out/session-p_s1.html")
    assert "accuracy is unknown" in text
    assert "Between samples" in text


def test_real_gaze_without_pictures_or_labels(gazelab, shared):
    gazelab("report", shared / "studies/expert-events", "--out", "out")
    index = words("out/index.html")
    assert "500 Hz" in index
    assert not re.search("simulated|accuracy|F1|nan|None", index)


def test_the_viewer_draws_replays_and_keeps_text_as_text(gazelab, sessions):
    labels = {"page": "1", "aoi": ["a", "b"], "label": "target", "prediction": [1, 0]}
    notes = {"text": [MARKUP]}
    write_tables(people=(MARKUP, "bob"), pages={"stimulus": MARKUP}, labels=labels, notes=notes)
    gazelab("report", "tables", "--out", "out")
    gazelab("report", sessions[0].path, "--out", "own")
    colour = "([x, y]) => [...canvas.getContext('2d').getImageData(x * 2.4, y * 2.4, 1, 1).data]"
    with browser_page() as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(Path("out/index.html").resolve().as_uri())
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert MARKUP in page.inner_text("#notes")
        page.click("#sessions th >> nth=0", click_count=2)
        assert page.inner_text("#sessions td >> nth=0") == "bob"
        page.click("#sessions a >> nth=1")
        page.wait_for_selector("canvas[data-page='1']")
        assert page.title() == MARKUP
        assert page.inner_text("#page-title") == f"1 · {MARKUP}"
        assert "0/1 found, 1 false" in page.inner_text("#page-list")

        page.uncheck("#show-path")
        left, right = (page.evaluate(colour, [x, 300]) for x in (200, 600))
        page.uncheck("#show-heat")
        assert right[1] < left[1] < page.evaluate(colour, [200, 300])[1]
        for at_ms, gaze in (("100", "200,300"), ("600", ""), ("1500", "600,300")):
            page.fill("#scrubber", at_ms)
            assert page.get_attribute("canvas", "data-gaze") == gaze
        page.click("#play")
        page.wait_for_selector("#time:has-text('2.0 / 2.0 s')")
        with page.expect_download() as download:
            page.click("#save")
        assert Image.open(download.value.path()).size == (1920, 1440)
        page.press("#page-list button >> nth=0", "ArrowDown")
        page.wait_for_selector("canvas[data-page='2']")

        shutil.copy("own/session-sim01_s1.html", "alone.html")
        page.goto(Path("alone.html").resolve().as_uri())
        name = page.wait_for_selector("canvas[data-page]").get_attribute("data-page")
        page.fill("#scrubber", "1000")
        drawn = [float(x) for x in page.get_attribute("canvas", "data-gaze").split(",")]
    gazelab("export", sessions[0].path, "--out", "csv")
    samples = table("csv", "samples").filter(pl.col("t_ms").is_between(980, 1000), page=name)
    assert pytest.approx(drawn, abs=0.01) in samples.select("x_px", "y_px").to_numpy().tolist()
    assert all(url.startswith("data:") or url.endswith(".html") for url in asked)


def test_the_manuals_example_runs():
    manual = (Path(__file__).parents[2] / "docs/reports.md").read_text("utf-8")
    exec(re.search("```python(.*?)```", manual, re.S)[1], {})
    assert "a 2.0% b 5.0% A curve." in words("pilot.html")


def test_a_duration_below_zero_is_not_summed(gazelab):
    gazelab("report", write_tables(pages={"duration_ms": [120_000, -60_000]}), "--out", "out")
    assert "duration of 2 pages is below zero" in words("out/index.html")
    assert "ann 2 1 2.0 " in words("out/index.html")


def test_sessions_whose_logs_end_early_are_reported(gazelab, sessions):
    for session, pages in zip(sessions, (0, 2), strict=True):
        (session.path / "part-1/notices.jsonl").write_text("")
        log = session.path / "part-1/log.jsonl"
        lines = log.read_text("utf-8").splitlines(keepends=True)
        onsets = [i for i, line in enumerate(lines) if json.loads(line)["kind"] == "page"]
        log.write_text("".join(lines[: onsets[pages - 1] + 1 if pages else onsets[0]]), "utf-8")
    gazelab("report", "data", "--out", "out", fails=True)
    assert "shows no pages" in words("out/session-sim01_s1.html")
    assert "Worst target" in words("out/session-sim01_s1.html")
    assert "did not reach its end" in words("out/session-sim02_s1.html")
    assert "cut short: 1" in words("out/index.html")
    gazelab("report", sessions[0].path, "--out", "out", fails=True)
    assert "shows no pages" in words("out/index.html")
