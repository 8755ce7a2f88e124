"""The search page in real Chromium, and its server."""

import contextlib
import io
import json
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from experiment.infolog.engine import Engine
from experiment.infolog.index.adding import add
from experiment.infolog.index.store import Store, key_of
from experiment.infolog.log import Log
from experiment.infolog.page.app import SearchPage
from experiment.web.server import Server
from tests.browser import browser_page
from tests.experiment.console_site import press, request, served
from tests.experiment.infolog import screens

MARKUP = "<img src=x onerror=alert(1)>"
COLOURS = {"red": (200, 30, 30), "blue": (30, 30, 200)}


@contextlib.contextmanager
def serving(index):
    server = Server()
    path = SearchPage(server, Engine(index)).area.path
    with served(server) as origin:
        yield origin + path


@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=30_000)
    with browser_page() as page:
        yield page


@pytest.fixture(scope="module")
def site(indexed):
    with serving(indexed.index) as url:
        yield url


@pytest.fixture
def page(chromium, site):
    chromium.goto(site)
    expect(chromium.locator(".tile")).to_have_count(2)
    return chromium


@pytest.fixture
def photos(models):
    """Red ones at 9 and 11, and blue ones at 10 and 12, in the folder `photos`."""
    Path("photos").mkdir()
    rows = ["image,place,concepts"]
    for hour, colour in enumerate([*COLOURS, *COLOURS], 9):
        noise = np.random.default_rng(hour).integers(-30, 30, (6, 8, 3))
        picture = Image.fromarray((noise + COLOURS[colour]).astype(np.uint8)).resize((160, 120))
        picture.save(f"photos/20260302_{hour:02}0000.png")
        rows.append(f"20260302_{hour:02}0000.png,{MARKUP},{colour}")
    Path("labels.csv").write_text("\n".join(rows))
    add(Store.create(Path("index"), models), Path("photos"), Path("labels.csv"))
    return Path("index")


def search(page, text=None, filter=None):
    for label, value in (("Search", text), ("Filter", filter)):
        if value is not None:
            page.get_by_role("searchbox", name=label).fill(value)
    press(page, "Search")


def expect_times(page, *times):
    expect(page.locator(".tile b")).to_have_text([re.compile(time or ".") for time in times])


def call(url, name, **values):
    return json.loads(request(f"{url}api/{name}", json.dumps(values)).body)


def test_the_copy_that_was_read_leads_and_shows_its_words(page):
    search(page, "sleeping cars to Vienna")
    expect_times(page, "19:30", "")
    expect(page.locator("section h2").first).to_have_text("Mon 2 Mar 2026 · evening")
    expect(page.locator(".tile").first).to_contain_text("simulated gaze")
    page.locator(".thumb").first.click()
    expect(page.locator(".words .matched")).to_have_text(["Vienna", "sleeping", "cars"])
    looked = page.locator(".words .looked").all_inner_texts()
    assert "train" in looked and "Oyster" not in looked
    expect(page.locator("rect.matched")).to_have_count(3)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".viewer h2")).to_have_text("Tue 3 Mar 2026, 09:00:00")
    expect(page.locator(".strip .thumb")).to_have_count(5)
    press(page, "Close")
    press(page, "+2 near-identical")
    expect(page.locator(".strip small")).to_contain_text(["07:30", "19:30", "09:00"])


def test_filters_levels_and_going_back(page):
    search(page, filter="oyster ; ; before 9am on Monday")
    expect_times(page, "07:30")
    search(page, filter="after 7")
    expect(page.get_by_role("alert")).to_contain_text("'7' could be 7am or 7pm")
    expect_times(page, "07:30")
    press(page, "Everything")
    expect(page.get_by_role("searchbox", name="Filter")).to_have_value("")
    press(page, "low")
    expect_times(page, "19:30")
    press(page, "not read")
    expect_times(page, "23:00", "19:30")
    press(page, "By rank")
    expect_times(page, "Sat 4 Apr", "Mon 2 Mar")
    press(page, "Filter: oyster ; ; before 9am on Monday")
    expect_times(page, "07:30")
    expect(page.locator("#steps button")).to_have_count(4)


def test_heat_lies_where_the_gaze_was(page, site, indexed):
    expect(page.locator(".heat").first).to_be_hidden()
    page.get_by_label("Heat map").check()
    expect(page.locator(".heat").first).to_be_visible()
    for path, y_px in ((indexed.oysters, screens.TOP), (indexed.train, screens.BOTTOM)):
        layer = Image.open(io.BytesIO(request(f"{site}heat/{key_of(path)}").body)).convert("RGBA")
        _, top, _, bottom = layer.getbbox()
        middle_px = (top + bottom) / 2 * screens.SCREEN.height_px / layer.height
        assert middle_px == pytest.approx(y_px + 24, abs=8)


def test_photos_by_question_likeness_and_feedback(chromium, photos):
    page = chromium
    with serving(photos) as url:
        page.goto(url)
        press(page, "By rank")
        expect(page.locator(".question")).to_contain_text("Does it show blue?")
        press(page, "No")
        expect_times(page, "11:00", "09:00")
        press(page.locator(".tile").last, "Similar")
        expect_times(page, "09:00", "11:00", "", "")
        press(page, "Everything")
        expect_times(page, "12:00", "11:00", "10:00", "09:00")
        press(page.locator(".tile").nth(2), "Relevant")
        press(page.locator(".tile").nth(1), "Not relevant")
        press(page, "Rank again")
        expect_times(page, "10:00", "12:00", "09:00")
        search(page, MARKUP)
        expect(page.locator("#steps button").last).to_have_text(MARKUP)
        expect(page.locator(".tile").first).to_contain_text(MARKUP)
        assert not page.locator("img[src=x]").count()


def test_deleting_asks_first_and_never_hits_another_picture(chromium, photos, gazelab):
    page = chromium
    with serving(photos) as url:
        page.goto(url)
        page.get_by_role("button", name="Open 20260302_100000").click()
        press(page, "Delete")
        press(page, "Cancel")
        press(page, "Delete")
        expect(page.get_by_text("will leave the index only")).to_be_visible()
        gazelab("infolog", "delete", "20260302_090000", "--index", photos, "--yes")  # shifts ids
        press(page, "Delete 1 picture")
        expect_times(page, "12:00", "11:00")
        gazelab("infolog", "delete", "20260302_110000", "--index", photos, "--yes")
        page.locator(".thumb").last.click()
        expect(page.get_by_text("no longer in the index")).to_be_visible()
        expect_times(page, "12:00")
    assert len(list(Path("photos").iterdir())) == 4


def test_a_range_takes_what_was_confirmed_even_if_not_yet_added(chromium, models):
    page, log = chromium, Log.create(Path("log").resolve())

    def take(minute):
        taken = datetime(2026, 3, 2, 9, minute, 30)
        return screens.log_screen(log, taken, screens.screenshot(""), screens.TOP)

    kept, _ = take(0), take(10)
    add(Store.create(Path("index"), models), log.folder)
    take(20)
    with serving(Path("index")) as url:
        page.goto(url)

        def choose_range():
            press(page, "Delete a time range…")
            page.get_by_label("From").fill("2026-03-02T09:05")
            page.get_by_label("To, including").fill("2026-03-02T09:20")
            press(page, "Next")
            expect(page.get_by_text("This cannot be undone")).to_be_visible()

        choose_range()
        take(15)
        press(page, "Delete 2 pictures")
        expect(page.get_by_text("nothing was deleted")).to_be_visible()
        assert len(log.names()) == 4
        choose_range()
        press(page, "Delete 3 pictures")
        expect(page.locator("#status")).to_contain_text("from 1 picture,")
    assert {path.stem for path in log.folder.iterdir()} == {"infolog", kept.stem}


def test_only_indexed_pictures_are_served_and_only_to_the_page(site, indexed):
    picture = f"{site}picture/{key_of(indexed.choir)}"
    assert Image.open(io.BytesIO(request(picture).body)).size == (720, 400)
    assert request(picture, Host="example.org").status == 403
    assert request(f"{site}api/search", '{"search": {}}', Origin="http://example.org").status == 403
    assert request(re.sub("/infolog/[^/]+", "/infolog/guess", picture)).status == 403
    for name in (key_of(indexed.log.facts_file(indexed.choir.stem)), "..%2Findex.json", "0"):
        assert request(f"{site}picture/{name}").status == 400
    assert "Levels" in call(site, "search", search={"levels": ["superb"]})["error"].title()
    assert "2,000" in call(site, "search", search={"text": "x" * 2001})["error"]


def test_serve_prints_an_address_on_loopback(models):
    Store.create(Path("empty"), models)
    command = [sys.executable, "-P", "-m", "experiment", "infolog", "serve", "--index", "empty"]
    with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True) as child:
        try:
            url = child.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert call(url, "search", search={"text": "anything"})["results"] == []
        finally:
            child.kill()
