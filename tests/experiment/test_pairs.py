"""The pair-rating page's calls, and the ratings' way into exports."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from PIL import Image

from classify.similarity_ratings import RATINGS_FILE, class_means, find_ratings, read_ratings
from experiment.pairs.files import Rating
from experiment.pairs.sample import representatives
from experiment.pairs.tally import Tally
from stimuli.drawings import Drawings
from tests.experiment.console_site import Site, console, request
from tracker import GazelabError

FILE = Path("data", RATINGS_FILE)
ANN, BOB = "a" * 32, "b" * 32
HEADER = "rater,item_a,item_b,concept_a,concept_b,main,background\n"
FORMULA = '=HYPERLINK("x","<b>Zoë</b>")'


def write_photos(concepts=("lion", "tiger", "sky"), each=4):
    for concept in concepts:
        Path("photos", concept).mkdir(parents=True)
        for number in range(each):
            image = Image.new("RGB", (60, 40), (number * 60, 90, 90))
            image.save(f"photos/{concept}/secret{number}.jpg", comment=concept)


def raters_site(site):
    return Site(site.url.split("/console/")[0] + site.call("similarity")["link"])


@pytest.fixture
def site():
    write_photos()
    with console() as site:
        site.call("choose-pairs", folder="photos")
        yield site


def rate(page, key, times, main=4):
    """Gives the last state, and the pairs."""
    state, pairs = page.call("state", key=key, new_round=True), []
    for _ in range(times):
        pairs.append(frozenset(state["pair"]))
        state = page.call("rate", key=key, pair=state["pair"], main=main, background=2)
    return state, pairs


def test_a_labs_own_ratings_are_read_and_averaged_over_both_orders():
    path = Path("ours.csv")
    rows = "007;a;b;sky;lion;1;2;x\n\n8;b;a; lion ;sky;4,0;3;\n8;a;a;sky;sky;5;5;\n"
    path.write_text("Pilot\n" + HEADER.upper().replace(",", ";").replace("\n", ";why\n") + rows)
    assert read_ratings(path)["rater"][0] == "007"
    assert class_means(read_ratings(path)).rows() == [
        ("lion", "sky", 2.5, 2.5, 2, 2),
        ("sky", "sky", 5, 5, 1, 1),
    ]
    for row, column in [
        ("r,a,b,c,d,6,1", "main"),
        ("r,a,b,c,d,1,", "background"),
        ("r,a,b, ,d,1,1", "concept_a"),
    ]:
        path.write_text(HEADER + row)
        with pytest.raises(GazelabError, match=f"row 2, column {column}"):
            read_ratings(path)


def test_the_sample_follows_its_seed_and_a_larger_one_contains_it():
    small, again, large, other = (
        set(representatives(Drawings(), *asked)) for asked in [(3, 0), (3, 0), (5, 0), (3, 1)]
    )
    assert len(small) == 3 * len(Drawings().concepts)
    assert other != small == again < large


def test_points_come_from_the_earlier_ratings_of_others():
    tally = Tally([])
    for rater, concepts, *grades in [
        ("a", "xy", 5, 1),
        ("a", "xy", 3, 1),
        ("b", "yx", 4, 2),
        ("c", "xy", 1, 5),
    ]:
        tally.add(Rating(rater, "i", "j", *concepts, *grades))
    assert tally.points == {"a": 4 * 3, "b": 5 + 3, "c": 0}


def test_the_thesiss_2485_pairs_are_all_rated_before_any_is_rated_again():
    items = [str(number) for number in range(70)]
    tally = Tally(items)
    for number in range(2485):
        rater = f"r{number // 56}"
        a, b = tally.next_pair(rater, new_round=True)
        tally.add(Rating(rater, items[a], items[b], "x", "x", 3, 3))
        if number == 88 * 28 - 1:
            assert tally.coverage()["rated"] == 88 * 28
    while pair := tally.next_pair(rater, new_round=False):
        tally.add(Rating(rater, items[pair[0]], items[pair[1]], "x", "x", 3, 3))
    assert tally.coverage() == {"pairs": 2485, "rated": 2485}


def test_raters_at_once_get_different_pairs_and_repeats_add_nothing(site):
    page = raters_site(site)
    with ThreadPoolExecutor(4) as pool:
        (ann, hers), (_, his) = pool.map(lambda key: rate(page, key, 28), [ANN, BOB])
        assert ann["pair"] is None is page.call("state", key=ANN)["pair"]
        assert len({*hers, *his}) == 56
        pair = page.call("state", key=ANN, new_round=True)["pair"]
        assert page.call("state", key=ANN)["pair"] == pair
        list(
            pool.map(lambda _: page.call("rate", key=ANN, pair=pair, main=1, background=1), "1234")
        )
    seen = site.call("similarity")
    assert [seen[name] for name in ("ratings", "rated", "pairs", "rounds")] == [57, 57, 78, 2]
    assert len(read_ratings(FILE)) == 57


def test_a_rater_ends_when_no_pair_is_left(site):
    site.call("choose-pairs", folder="photos", per_concept=1)
    assert raters_site(site).call("state", key=ANN)["round_pairs"] == 6
    state, pairs = rate(raters_site(site), ANN, 6)
    assert (state["pair"], state["more"], len(set(pairs))) == (None, False, 6)
    assert site.call("similarity")["rounds"] == 1


def test_the_last_round_is_as_long_as_the_pairs_that_are_left(site):
    for _ in range(2):
        rate(raters_site(site), ANN, 28)
    state, _ = rate(raters_site(site), ANN, 1)
    assert [state[name] for name in ("round", "done", "round_pairs")] == [3, 1, 78 - 56]


def test_a_link_is_closed_and_renewed_in_every_console_on_the_folder(site):
    with console() as other:
        there = raters_site(other)
        rate(there, ANN, 2)
        rate(raters_site(site), BOB, 1)
        site.call("rating-link", is_open=False)
        refused = request(there.url + "api/state", json.dumps({"key": ANN}))
        assert (refused.status, refused.body) == (403, b"The rating has been closed.")
        site.call("choose-pairs", folder="photos", per_concept=1)
        assert other.call("similarity") == site.call("similarity")
        assert raters_site(other).call("state", key=ANN)["given"] == 2


def test_a_round_goes_on_after_a_restart(site):
    before, _ = rate(raters_site(site), ANN, 27)
    with console() as again:
        assert again.call("similarity") == site.call("similarity")
        for _ in range(2):
            after = raters_site(again).call(
                "rate", key=ANN, pair=before["pair"], main=1, background=1
            )
            assert (after["given"], after["pair"]) == (28, None)
    assert site.call("similarity")["ratings"] == 28


def test_the_link_tells_no_names_opens_nothing_else_and_can_be_closed(site):
    page = raters_site(site)
    state, _ = rate(page, ANN, 1)
    told = json.dumps(state).encode() + request(f"{page.url}picture/{state['pair'][0]}").body
    assert b"JFIF" in told
    assert not [word for word in (b"lion", b"tiger", b"secret", b"photos") if word in told]
    assert request(page.url.replace("/rate/", "/console/")).status == 403
    assert request(page.url + "api/similarity", "{}").status == 404
    assert request(page.url + "picture/..%2Fsample.json").status == 404
    for grade in (0, 6, 2.5, True):
        page.call("rate", fails=True, key=ANN, pair=state["pair"], main=grade, background=1)
    site.call("rating-link", is_open=False)
    with console() as again:
        assert again.call("similarity")["link"] is None
    site.call("rating-link", is_open=True)
    assert request(page.url).body == b"The rating has been closed."
    assert raters_site(site).call("state", key=ANN)["given"] == 1


def test_a_file_that_a_spreadsheet_has_saved_is_added_to(site):
    rate(raters_site(site), ANN, 3)
    kept = pl.read_csv(FILE).head(2).select(pl.all().exclude("rater"), "rater", why=pl.lit("x"))
    FILE.write_text(kept.write_csv(separator=";").strip(), "utf-8-sig")
    rate(raters_site(site), BOB, 1, main=5)
    assert read_ratings(FILE)["main"].to_list() == [4, 4, 5]


@pytest.mark.parametrize(("first_column", "encoding"), [("", "utf-8"), ("row", "utf-16")])
def test_a_file_that_a_new_row_would_garble_is_left_as_it_is(site, first_column, encoding):
    FILE.write_text(f"{first_column},{HEADER}1,r,a,b,c,d,1,2\n", encoding)
    before, page = FILE.read_bytes(), raters_site(site)
    pair = page.call("state", key=ANN)["pair"]
    page.call("rate", fails=True, key=ANN, pair=pair, main=1, background=1)
    assert FILE.read_bytes() == before
    assert "name every column" in site.call("similarity")["problem"]


def test_a_rating_that_cannot_be_stored_is_refused_and_can_be_given_again(site, monkeypatch):
    page = raters_site(site)
    state, _ = rate(page, ANN, 1)
    answer = {"key": ANN, "pair": state["pair"], "main": 1, "background": 1}

    def fill_the_disk(file, content):
        file.write(content[:30])
        raise OSError(28, os.strerror(28))

    with monkeypatch.context() as patch:
        patch.setattr("experiment.pairs.files._write_through", fill_the_disk)
        assert "cannot be stored" in page.call("rate", fails=True, **answer)
    assert RATINGS_FILE in site.call("similarity")["problem"]
    page.call("rate", **answer)
    assert site.call("similarity")["problem"] is None
    assert read_ratings(FILE)["main"].to_list() == [4, 1]


def test_images_that_cannot_be_used_leave_the_link_as_it_was(site):
    link = site.call("similarity")["link"]
    assert "no folder" in site.call("choose-pairs", fails=True, folder="fotos")
    assert "no concepts" in site.call("choose-pairs", fails=True, folder="photos/sky")
    Path("photos/sky/secret0.jpg").write_text("broken")
    assert "secret0.jpg" in site.call("choose-pairs", fails=True, folder="photos")
    write_photos(["=1+1"])
    assert "=1+1" in site.call("choose-pairs", fails=True, folder="photos")
    assert site.call("similarity")["link"] == link


def test_exports_carry_the_ratings_and_names_stay_text(site, simulated_study, gazelab):
    shutil.copytree(min((simulated_study / "sessions").iterdir()), "data/session")
    page = raters_site(site)
    page.call("profile", key=ANN, profile={"name": FORMULA, "gender": "Female", "age": "21-25"})
    rate(page, ANN, 2)
    rate(page, BOB, 1)
    assert "HYPERLINK" not in FILE.read_text()
    gazelab("export", "data", "--out", "plain")
    assert read_ratings(find_ratings(Path("plain"))).equals(read_ratings(FILE))
    assert pl.read_csv("plain/similarity_raters.csv.gz")["name"].to_list() == [FORMULA, None]
    cell = openpyxl.load_workbook("plain/for_spreadsheets.xlsx")["similarity_raters"]["B2"]
    assert (cell.value, cell.data_type) == (FORMULA, "s")
    for study, kind, within in [("plain", "parquet", "."), ("data", "bids", "sourcedata")]:
        gazelab("export", study, "--out", kind, "--format", kind, "--pseudonymise")
        hidden = pl.read_csv(Path(kind, within, RATINGS_FILE))
        assert hidden.drop("rater").equals(read_ratings(FILE).drop("rater"))
        assert hidden["rater"].to_list() == ["rater-1", "rater-1", "rater-2"]
        raters = pl.read_csv(Path(kind, within, "similarity_raters.csv"))
        assert raters.rows() == [("rater-1", "Female", "21-25"), ("rater-2", None, None)]
