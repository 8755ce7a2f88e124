"""The raters' page, and the console's views for research, in Chromium."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from classify.similarity_ratings import RATINGS_FILE, read_ratings
from experiment.session.stored import Session, session_folders
from tests.browser import beyond_the_edge, browser_page, page_in_another_browser
from tests.experiment.console_site import (
    console,
    console_program,
    ending_jobs,
    press,
    problem_at,
    type_in,
)
from tests.helpers import make_images

MARKUP = '<img src=x onerror="fail()"> 12'
LAB, RATER = "192.0.2.1", "192.0.2.2"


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


@pytest.fixture
def two_hosts():
    """Commands that run a program on either end of a cable, with no way to anywhere else."""
    if not shutil.which("ip") or os.geteuid():
        pytest.skip("needs root and iproute2, to make network namespaces")
    names = [f"gazelab-test-{os.getpid()}-{end}" for end in ("lab", "rater")]
    steps = [f"netns add {name}" for name in names]
    steps.append("link add cable netns {} type veth peer name cable netns {}".format(*names))
    for name, address in zip(names, (LAB, RATER), strict=True):
        steps.append(f"-n {name} address add {address}/30 dev cable")
        steps += [f"-n {name} link set {device} up" for device in ("cable", "lo")]
    try:
        for step in steps:
            done = subprocess.run(["ip", *step.split()], capture_output=True, text=True)
            if done.returncode:
                pytest.skip(f"needs network namespaces with veth: {done.stderr.strip()}")
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_a_rater_on_another_host_rates_until_the_link_is_closed(two_hosts):
    lab, elsewhere = two_hosts
    make_images("photos", {"lion": 2, "sky": 2})

    def rate(number):
        rater.get_by_text(f"Pair {number} of 10").wait_for()
        rater.keyboard.type("42")
        press(rater, "Next")

    options = ("--host", LAB, "--port", "8000")
    with browser_page(launcher=lab) as page, page_in_another_browser(page, elsewhere) as rater:
        with console_program(*options, launcher=lab) as site:
            page.goto(site.url + "#similarity")
            press(page, "Choose images")
            page.keyboard.press("End")  # "A folder", in the list that has the focus
            type_in(page, "Folder", "fotos\n")
            expect(problem_at(page, "Folder")).to_contain_text("no folder 'fotos'")
            type_in(page, "Folder", "photos\n")
            link = page.get_by_label("Link for raters").input_value()
            assert link.startswith(f"http://{LAB}:8000/")
            assert rater.goto(link.replace("/rate/", "/console/")).status == 403
            rater.goto(link)
            rate(1)
            page.get_by_text("1 of 10 pairs rated").wait_for()
            expect(rater.get_by_text("Pair 2 of 10")).to_be_visible()
            rater.wait_for_function("() => [...document.images].every((each) => each.complete)")
        rate(2)
        expect(rater.locator(".task")).to_contain_text("tell whoever runs the study")

        with console_program(*options, launcher=lab) as site:
            press(rater, "Next")
            page.goto(site.url + "#similarity")
            page.get_by_text("2 of 10 pairs rated").wait_for()
            press(page, "Close link")
            press(page, "Close it")
            page.get_by_text("Closed", exact=True).wait_for()
            rate(3)
            expect(rater.locator("main h1")).to_have_text("The rating has been closed.")
            rater.reload()
            expect(rater.locator("body")).to_have_text("The rating has been closed.")
    assert read_ratings(Path("data", RATINGS_FILE))["main"].to_list() == [4, 4]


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
        opened.value.wait_for_load_state()
        assert not beyond_the_edge(opened.value)
        with opened.value.expect_download() as download:
            opened.value.get_by_role("link", name="Save SVG").first.click()
        assert b"<svg" in download.value.path().read_bytes()

        opened.value.close()
        page.get_by_role("link", name="Sessions").click()
        press(page, "Study report")
        with page.expect_popup() as opened:
            page.locator("tr", has_text="report_study").get_by_role("link", name="Open").click()
        opened.value.wait_for_load_state()
        assert not beyond_the_edge(opened.value)

        leaver = Session(session_folders(Path("data"))[0]).participant
        found = site.call("withdrawal", participant=leaver)
        going = [Path(path).name for group in found["removed"] for path in group["paths"]]
        assert site.call("results")[0]["id"] in going
