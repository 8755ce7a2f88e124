"""The console in Chromium, when trackers, drives, files and consoles come and go."""

import contextlib
import shutil
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from experiment.console.jobs import Job
from experiment.session.stored import Session, session_folders
from tests.browser import beyond_the_edge, browser_page
from tests.experiment.console_site import (
    console,
    console_program,
    ending_jobs,
    go_on_from,
    press,
    type_in,
    wait_for_view,
)
from tests.helpers import child_running, frozen, only_session, wait_for, write_protocol
from tests.sessions import edit_header, unseal
from tracker import Screen
from tracker.emulator import Emulator


@pytest.fixture
def page():
    with browser_page() as page, ending_jobs():
        yield page


@pytest.fixture
def sessions(simulated_study):
    shutil.copytree(simulated_study / "sessions", "data")
    return [Session(path) for path in session_folders(Path("data"))]


def test_an_outage_that_outlasts_a_page_leaves_a_verdict_and_no_banner(page, xvfb, monkeypatch):
    monkeypatch.setenv("DISPLAY", xvfb(1280, 800))
    write_protocol('[[block]]\nscenario = "best-choice"\npages = 2\npractice_pages = 0\n')
    alarms, state = page.locator("#alarms"), page.locator(".live h1 + .badge")
    with Emulator(screen=Screen(1280, 800)) as emulator, console() as site:
        Path("rig.toml").write_text(
            f'tracker = "{emulator.address}"\nwidth_mm = 520\nheight_mm = 325\ndistance_mm = 650\n',
            "utf-8",
        )
        page.goto(site.url + "#live")
        site.call("launch", protocol="study.toml", participant="P01", calibrate=False)
        expect(page.locator(".live h1")).to_have_text("P01")
        go_on_from(page, "welcome")
        go_on_from(page, "instructions")
        go_on_from(page, "concept")
        page.get_by_text("On screen").wait_for()
        emulator.stop()
        expect(alarms).to_contain_text("Tracker lost")
        page.wait_for_timeout(1000)  # of the page, with no gaze
        press(page, "Skip…")
        press(page, "Skip this page")
        expect(state).to_have_text("Waiting for the tracker")
        expect(page.get_by_role("button", name="Go on regardless")).to_be_visible()
        emulator.start()
        wait_for(lambda: len(only_session().events("page")) == 2)
        expect(page.locator("tr", has_text="s1p02")).to_contain_text("On screen")
        expect(alarms.locator(".alarm").filter(has_not_text="vertical sync")).to_have_count(0)
        expect(state).to_have_text("Running")
        expect(page.get_by_role("button", name="Go on regardless")).to_be_hidden()
        spoilt = page.locator("tr", has_text="s1p01")
        expect(spoilt).to_contain_text("Gap in gaze")
        expect(spoilt).to_contain_text("Unusable")
        assert not beyond_the_edge(page)


def test_a_job_goes_on_through_a_restart_of_the_console(page, sessions):
    with console_program() as site:
        page.goto(site.url + "#sessions")
        press(page, "Export study")
        press(page.locator("dialog"), "Export")
        job = child_running(site.process.pid, "export")
        job.suspend()
    try:
        with console() as site:
            page.goto(site.url + "#results")
            page.get_by_text("Being made").wait_for()
            expect(page.get_by_role("button", name="Delete")).to_have_count(0)
            job.resume()
            expect(page.locator("td .badge")).to_have_text("Ready")
            with page.expect_download() as download:
                page.get_by_role("link", name="Download").click()
            assert b"/pages.csv" in download.value.path().read_bytes()
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            job.kill()


def test_two_consoles_launch_one_session_and_both_steer_it(page, xvfb, monkeypatch):
    monkeypatch.setenv("DISPLAY", xvfb(1280, 800))
    write_protocol('[[block]]\nscenario = "best-choice"\n')
    pages = [page, page.context.new_page()]
    with console_program() as here, console() as there:
        for each, site, name in zip(pages, (here, there), ("Ann", "Bob"), strict=True):
            each.goto(site.url + "#start")
            each.get_by_text("Rehearsal", exact=True).click()
            expect(each.get_by_label("ID", exact=True)).to_have_value("rehearsal-01")
            type_in(each, "ID", name)
        press(pages[0], "Start session")
        with frozen(child_running(here.process.pid, "run").pid):  # long before it has a folder
            assert not session_folders(Path("data"))
            press(pages[1], "Start session")
            expect(pages[1].locator(".notice.bad")).to_contain_text("A session is running")
        expect(pages[1].get_by_role("button", name="Start session")).to_be_disabled()
        pages[1].get_by_role("link", name="Live").click()
        for each in pages:
            expect(each.locator(".live h1")).to_have_text("Ann")
        go_on_from(pages[1], "welcome")
        wait_for_view("calibration")
        press(pages[0], "Pause")
        press(pages[1], "Go on")
        expect(pages[0].locator(".timeline")).to_contain_text("Going on")
        type_in(pages[0], "Note", "Glasses\n")
        expect(pages[1].locator(".timeline")).to_contain_text("Glasses")
        press(pages[1], "Abort…")
        press(pages[1], "Abort now")
        for each in pages:
            expect(each.get_by_role("button", name="Resume")).to_be_visible()
        pages[1].get_by_role("link", name="New session").click()
        expect(pages[1].get_by_label("ID", exact=True)).to_have_value("Bob")
    assert only_session().participant == "Ann"


def test_damaged_sessions_are_never_finished_and_can_be_withdrawn(page, sessions):
    zeroed, altered, headless, whole = sessions
    log = zeroed.parts[0].path / "log.jsonl"
    log.write_bytes(log.read_bytes()[:-200] + bytes(40) + log.read_bytes()[-160:])
    with (altered.parts[0].path / "samples.bin").open("r+b") as samples:
        samples.seek(5000)
        samples.write(b"\xff" * 8)
    unseal(headless.path)
    (headless.path / "session.json").write_text("{", "utf-8")
    with console() as site:
        page.goto(site.url + "#sessions")
        expect(page.locator("td .badge.bad")).to_have_text(["Damaged"] * 3)
        expect(page.locator("td .badge.good")).to_have_text(["Finished"])
        expect(page.locator("table")).to_contain_text("samples.bin")
        assert not beyond_the_edge(page)
        page.get_by_role("link", name=zeroed.participant).click()
        expect(page.locator(".live h1 + .badge")).to_have_text("Damaged")
        expect(page.locator(".live .notice.bad")).to_contain_text("log.jsonl")
        page.go_back()
        for session in (headless, zeroed, altered):
            press(page.locator("tr", has_text=session.participant), "Withdraw")
            expect(page.locator("dialog")).to_contain_text(session.path.name)
            press(page, "Delete for good")
            press(page, "Close")
    assert session_folders(Path("data")) == [whole.path]


def test_another_spelling_is_withdrawn_only_if_it_is_ticked(page, sessions):
    for session, name in zip(sessions, ("P01", "p1", "P 01"), strict=False):
        edit_header(session.path, participant=name)
    with console() as site:
        page.goto(site.url + "#sessions")
        press(page.locator("tr", has=page.get_by_role("link", name="P01")), "Withdraw")
        expect(page.locator("dialog li")).to_have_count(1)
        page.get_by_label("“p1” is the same person").click()
        expect(page.locator("dialog li")).to_have_count(2)
        press(page, "Delete for good")
        expect(page.locator("dialog")).to_contain_text("'P 01' is spelled nearly the same")
    assert session_folders(Path("data")) == [session.path for session in sessions[2:]]


def test_an_absent_backup_is_a_warning_until_it_has_been_caught_up_with(page):
    # A session counts as running for as long as the process that recorded it.
    assert Job("simulate", "best-choice", participants=1, pages=1).output
    with console() as site:
        page.goto(site.url + "#rig")
        type_in(page, "Backup folder", "drive\n")
        page.get_by_text("The rig is saved.").wait_for()
        for tab in ("New session", "Sessions"):
            page.locator("nav").get_by_role("link", name=tab).click()
            page.locator("h1", has_text=tab).wait_for()
            expect(page.locator(".notice.warn")).to_contain_text("drive")
        Path("drive").mkdir()
        page.get_by_text("All sessions are backed up").wait_for()
    copy = only_session("drive")
    assert (copy.uid, copy.verify()) == (only_session().uid, [])
