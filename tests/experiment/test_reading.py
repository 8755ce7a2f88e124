import json
from collections import Counter
from pathlib import Path
from random import Random

import polars as pl
import pytest
from PIL import Image

from experiment.cli import main
from experiment.scenarios.reading_design import CONDITIONS, Assigned, arrange, rcir_v1_passages
from experiment.settings.passage_files import read_passages
from stimuli.passages import Passage
from tests.helpers import only_session, table, write_protocol

QUICK = ("--participant", "p", "--tracker", "sim", "--autopilot", "--no-calibration")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    options = "--participants 4 --pages 8 --seed 3 --data"
    assert main(["simulate", "reading", *options.split(), str(folder / "sessions")]) == 0
    assert main(["export", str(folder / "sessions"), "--out", str(folder / "tables")]) == 0
    return folder


def write_passages(texts):
    questions = {"questions": ["Why?", "Who?", "How?"], "options": [list("wxyz")] * 3}
    rows = [
        {"id": f"text {n}", "article": text, "answers": list("ABC"), **questions}
        for n, text in enumerate(texts)
    ]
    Path("passages.json").write_text(json.dumps(rows))
    return "--passages", "passages.json"


def test_each_run_of_four_holds_all_conditions_and_groups_balance():
    passages = [Assigned(Passage(str(n), "", ())) for n in range(24)]
    orders = [arrange(passages, group, Random(group)) for group in range(4)]
    for order in orders:
        assert {assigned for assigned, _ in order} == set(passages)
        assert all({c for _, c in order[n : n + 4]} == set(CONDITIONS) for n in range(0, 24, 4))
    assert len({pair for order in orders for pair in order}) == 24 * 4
    assert len({(place, c) for order in orders for place, (_, c) in enumerate(order)}) == 24 * 4


def test_rcir_v1_shares_its_passages_as_in_the_thesis():
    passages = [
        Passage(f"{t} {n}", "", (), str(t)) for t in range(12) for n in range(44 - 4 * (t > 5))
    ]
    people = [rcir_v1_passages(passages, group, 10) for group in range(10)]
    readers = Counter(assigned for person in people for assigned in person)
    assert {(a.shared_by, count) for a, count in readers.items()} == {
        ("all", 10),
        ("pair", 2),
        ("nobody", 1),
    }
    for group, person in enumerate(people):
        assert Counter(a.shared_by for a in set(person)) == {"all": 24, "pair": 48, "nobody": 24}
        cells = Counter((a.passage.topic, c) for a, c in arrange(person, group, Random(1)))
        assert Counter(cells.values()) == {3: 24, 1: 24}


def test_scores_follow_from_the_answers(study):
    pages, responses = table(study / "tables", "pages"), table(study / "tables", "responses")
    right_answers = {
        question.text: question.options[question.answer]
        for passage in read_passages(None)
        for question in passage.questions
    }
    for page in pages.iter_rows(named=True):
        given = responses.filter(participant=page["participant"], page=page["page"])
        points = [
            0
            if r["value"] == 5
            else 1
            if r[f"option_{r['value']}"] == right_answers[r["question"]]
            else 0.5
            for r in given.drop_nulls("question").iter_rows(named=True)
        ]
        assert page["comprehension"] == page["c_score"] == sum(points) and len(points) == 3
        counts = page["n_correct"], page["n_incorrect"], page["n_unknown"]
        assert counts == (points.count(1), points.count(0.5), points.count(0))
        assert page["se_score"] == given.filter(item="se_score")["value"].item()
    assert set(responses["right_option"].drop_nulls()) == {1, 2, 3, 4}
    assert responses["rt_ms"].min() > 0


def test_pages_show_the_passage_but_for_the_logged_errors(study):
    pages, aois = table(study / "tables", "pages"), table(study / "tables", "aois")
    passages = {passage.name: passage for passage in read_passages(None)}
    for page in pages.iter_rows(named=True):
        words = aois.filter(participant=page["participant"], page=page["page"])
        passage = passages[page["stimulus"]]
        differs = words["text"] != pl.Series(passage.text.split())
        assert differs.equals(words["misspelt"].is_not_null())
        assert differs.sum() == (page["errors_planted"] or 0)
        assert (page["errors_found"] is not None) == (page["condition"] == "proofreading")
        sought = " ".join(words.filter(sought=1)["text"])
        assert (passage.find_answer in sought) == (page["condition"] == "scanning")
        assert page["duration_ms"] <= page["limit_ms"] + 60


def test_the_simulated_styles_differ_as_people_do(study):
    folder = study / "tables"
    rows = table(folder, "words").join(table(folder, "pages"), on=["participant", "page"])
    seen = dict(rows.group_by("condition").agg(pl.col("fixations").mean()).iter_rows())
    assert (
        seen["scanning"] < seen["reading"]
        and seen["skimming"] < seen["reading"] < seen["proofreading"]
    )
    assert table(folder, "dictionary")["meaning"].null_count() == 0


@pytest.mark.parametrize("source", ["sessions", "tables"])
def test_offline_labels_equal_the_live_ones_and_say_what_they_rest_on(gazelab, study, source):
    gazelab("predict", "session", study / source, "--out", "again.csv")
    live = table(study / "tables", "labels")
    assert table(".", "again").equals(live)
    assert live["label"].to_list() == ["condition", "comprehension"] * 32
    assert live["model"].str.contains("simulated").all()


def test_a_labs_model_runs_live_beside_a_starting_one(gazelab, study):
    gazelab("train", study / "tables", "--label", "condition", "--out", "lab.json")
    out = gazelab("run", "reading", *QUICK, "--pages", 1, "--model", "lab.json")
    assert all(condition in out for condition in CONDITIONS) and "so far, condition" in out
    assert out.count("starting model") == 1


def test_reading_and_search_in_one_protocol_get_their_own_labels(gazelab):
    blocks = '[[block]]\nscenario = "reading"\n[[block]]\nscenario = "best-choice"'
    gazelab("run", write_protocol(blocks), *QUICK, "--pages", 2)
    gazelab("export", "data", "--out", "out")
    gazelab("predict", "session", "out", "--out", "again.csv")
    assert Counter(table("out", "labels")["label"]) == {
        "target": 24,
        "condition": 1,
        "comprehension": 1,
    }
    assert table(".", "again").equals(table("out", "labels"))


def test_rcir_v2_never_shows_a_passage_twice(gazelab):
    gazelab("simulate", "rcir-v2", "--participants", 1, "--pages", 1)
    gazelab("export", "data", "--out", "out")
    pages = table("out", "pages")
    assert pages["day"].to_list() == [1, 2, 3, 4, 5, 6] and pages["stimulus"].n_unique() == 6
    assert Image.open(Path("out", pages["picture"][0])).getpixel((5, 400)) == (255, 255, 0)
    error = gazelab("run", "rcir-v2", *QUICK, "--participant", "sim01", "--pages", 19, fails=True)
    assert "19 are needed, and 18 are left" in error


@pytest.mark.parametrize(
    ("protocol", "message"), [("rcir-v1", "six topics of 44"), ("rcir-v2", "144")]
)
def test_the_long_protocols_say_what_they_need(gazelab, protocol, message):
    assert message in gazelab("run", protocol, *QUICK, fails=True)


@pytest.mark.parametrize("screen", ["800x600", "1024x768", "1280x800", "1366x768", "3840x2160"])
def test_the_built_in_passages_fit_common_screens(gazelab, screen):
    assert "24 pages" in gazelab("check", "reading", "--screen", screen, "--no-pictures")


def test_check_lists_every_passage_that_cannot_be_shown(gazelab, capsys):
    fine = "several rather lengthy little phrases written simply because testing demands them "
    passages = write_passages([fine, fine * 200, fine + "看"])
    assert main(["check", write_protocol('[[block]]\nscenario="reading"\npages=1'), *passages]) == 1
    out, err = capsys.readouterr()
    assert "'text 1'" in out, err
    assert "does not fit" in out and "U+770B" in out
    assert err.startswith("2 problems") and "passages.json" in err


def test_a_labs_race_files_run(gazelab, shared):
    race = shared / "stimuli" / "onestopqa" / "race_format"
    gazelab("check", "reading", "--passages", race, "--no-pictures")
    gazelab("run", "reading", *QUICK, "--pages", 4, "--passages", race)
    gazelab("export", "data", "--out", "out")
    assert table("out", "pages")["find"].drop_nulls().item().startswith("Find the answer: ")


@pytest.mark.parametrize("method", ["auto", "ivt", "idt", "vendor"])
def test_events_leave_the_samples_alone(gazelab, study, method):
    session = min((study / "sessions").iterdir())
    gazelab("events", session, "--out", "out", "--method", method)
    fixations, samples = table("out", "fixations"), table("out", "samples")
    assert 150 < fixations["duration_ms"].median() < 350
    assert fixations["line"].is_not_null().mean() > 0.95
    whole = table(study / "tables", "samples").filter(participant=samples["participant"][0])
    assert samples["y_px"].equals(whole["y_px"])


def test_given_fixations_are_kept_and_gain_their_lines(gazelab, shared):
    gazelab("events", shared / "studies" / "line-drift", "--out", "out")
    given = table(shared / "studies" / "line-drift", "fixations.csv.gz")
    found = table("out", "fixations")
    key = ["participant", "page", "onset_ms"]
    assert found.select(given.columns).sort(key).equals(given.sort(key))
    scored = found.filter(pl.col("line_gold") > 0)
    assert (scored["line"].fill_null(0) == scored["line_gold"]).mean() >= 0.985


def test_the_starting_model_estimates_on_the_protocols_own_scale(gazelab):
    estimates = {}
    for questions in (1, 3):
        protocol = write_protocol(f'[[block]]\nscenario = "reading"\nquestions = {questions}')
        options = f"--participants 1 --pages 2 --seed 1 --data {questions}"
        gazelab("simulate", protocol, *options.split())
        labels = only_session(str(questions)).events("labels")[0]["labels"]
        estimates[questions] = next(one[2] for one in labels if one[1] == "comprehension")
    assert 0 < estimates[1] <= 1 < estimates[3] <= 3
