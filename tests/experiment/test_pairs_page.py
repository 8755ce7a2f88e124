"""The raters' page, and the console's views for research, in Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from classify.similarity_ratings import RATINGS_FILE, read_ratings
from experiment.session.stored import Session, session_folders
from tests.browser import browser_page
from tests.experiment.console_site import console, ending_jobs, press, problem_at, type_in

MARKUP = '<img src=x onerror="fail()"> 12'


@pytest.fixture
def page():
    with browser_page() as page, ending_jobs():
        yield page


def test_a_round_is_rated_by_mouse_and_keys_and_reaches_the_console(page):
    with console() as site:
        page.goto(site.url + "#similarity")
        press(page, "Choose images")
        type_in(page, "Images for each concept", "two")
        page.keyboard.press("Enter")
        expect(problem_at(page, "Images for each concept")).to_have_text(
            "Images for each concept should be a whole number."
        )
        type_in(page, "Images for each concept", "2")
        press(page, "Make the link")
        rater = page.context.new_page()
        rater.goto(page.get_by_label("Link for raters").input_value())
        type_in(rater, "Name", MARKUP)
        rater.get_by_label("Female").click()
        rater.get_by_label("26-30").click()
        onward = rater.get_by_role("button", name="Next")
        rater.keyboard.press("5")
        expect(rater.get_by_label("Main concept").get_by_label("very high")).to_be_checked()
        expect(onward).to_be_disabled()
        rater.get_by_label("Background").get_by_label("very low").check()
        rater.route("**/api/rate", lambda route: (route.fetch(), route.abort()), times=1)
        onward.click()
        rater.get_by_text("may not be stored").wait_for()  # it is, but the answer was lost
        onward.dblclick()
        rater.get_by_text("Pair 2 of 28").wait_for()
        shown = rater.locator(".frame").inner_html()
        rater.reload()
        assert rater.locator(".frame").inner_html() == shown
        for number in range(2, 29):
            rater.get_by_text(f"Pair {number} of 28").wait_for()
            rater.keyboard.type("1142" if number == 2 else "42")
            rater.wait_for_function("() => !document.querySelector('button').disabled")
            rater.keyboard.press("Enter")
        rater.get_by_text("The round is complete").wait_for()
        expect(rater.locator(".board .own")).to_have_text(f"1{MARKUP}168")
        ratings = read_ratings(Path("data", RATINGS_FILE))
        assert ratings.select("main", "background").rows() == [(5, 1), *[(4, 2)] * 27]
        press(rater, "Someone else's turn")
        rater.get_by_text("Pair 1 of 28").wait_for()
        expect(rater.get_by_label("Name")).to_have_value("")

        page.get_by_text("28 of ").wait_for()
        expect(page.locator(".raters")).to_contain_text(MARKUP)
        female = page.locator("tr", has_text="Female").locator("td")
        assert female.all_inner_texts() == ["Female", *"00100001"]


def test_research_is_run_from_results_and_counts_as_gazelabs_own_on_withdrawal(
    page, simulated_study
):
    shutil.copytree(simulated_study / "sessions", "data")
    with console() as site:
        assert "needs a label" in site.call("make-result", fails=True, kind="evaluation")
        page.goto(site.url + "#results")
        press(page, "Evaluate")
        type_in(page, "Label", "nonesuch")
        press(page.locator("dialog"), "Evaluate")
        page.locator("span.bad", has_text="nonesuch").wait_for()
        press(page, "Analyse")
        press(page.locator("dialog"), "Analyse")
        page.locator("tr", has_text="Analysis").locator(".badge").wait_for()
        assert site.call("results")[0]["error"] is None
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Open").click()
        with opened.value.expect_download() as download:
            opened.value.get_by_role("link", name="Save SVG").first.click()
        assert b"<svg" in download.value.path().read_bytes()

        leaver = Session(session_folders(Path("data"))[0]).participant
        found = site.call("withdrawal", participant=leaver)
        assert (len(found["results"]), found["foreign"]) == (2, [])
