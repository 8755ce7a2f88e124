"""The console in Chromium, against running sessions."""

import asyncio
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp
import pytest
from playwright.sync_api import expect

from experiment.session.control import running
from experiment.session.questionnaire import ITEMS
from experiment.session.stored import Session, session_folders
from tests.browser import beyond_the_edge, browser_page
from tests.experiment.console_site import (
    buttons_of,
    console,
    ending_jobs,
    go_on_from,
    press,
    problem_at,
    type_in,
    wait_for_view,
)
from tests.helpers import only_session, wait_for, write_protocol
from tracker.samples import Reading

MARKUP = '--<img src=x onerror="fail()"> & <b>Zoë</b>'
SEES_GAZE = """() => {
    const canvas = document.querySelector(".screen canvas");
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return pixels.data.some(Boolean);
}"""


@pytest.fixture
def page():
    with browser_page() as page, ending_jobs():
        yield page


def test_a_participants_session_is_run_from_the_page_alone(page, emulator, xvfb, monkeypatch):
    monkeypatch.setenv("DISPLAY", xvfb(1280, 800))
    write_protocol('questionnaire = true\n[[block]]\nscenario = "reading"\nquestions = 1\n')
    alarms = page.locator("#alarms")
    with console() as site:
        page.goto(site.url + "#rig")
        type_in(page, "Tracker", emulator.address)
        press(page, "See which answer")
        press(page, "Use")
        page.get_by_text("The rig is saved.").wait_for()
        page.get_by_role("link", name="New session").click()
        expect(page.get_by_label("ID", exact=True)).to_have_value("P01")
        type_in(page, "ID", MARKUP)
        page.get_by_text("More options", exact=True).click()
        type_in(page, "Group", "3")  # which begins with proofreading
        type_in(page, "Pages", "2")
        page.get_by_label("Calibrate and validate").uncheck()
        press(page, "Start session")
        type_in(page, "Picture width (mm)", "52 cm")
        type_in(page, "Picture height (mm)", "325")
        type_in(page, "Eye distance (mm)", "65")
        page.keyboard.press("Enter")
        expect(problem_at(page, "Eye distance (mm)")).to_contain_text("Eye distance (mm) should be")
        page.keyboard.press("End")
        page.keyboard.type("0\n")
        expect(page.locator(".live h1")).to_have_text(MARKUP)
        for name in ("welcome", "instructions", "task"):
            go_on_from(page, name)
        page.get_by_text("On screen").wait_for()
        page.wait_for_function(SEES_GAZE)
        expect(page.locator(".figures")).to_contain_text(" Hz")
        type_in(page, "Note", MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator(".timeline")).to_contain_text(MARKUP)

        emulator.gaze = lambda reading: Reading(counter=reading.counter, device_s=reading.device_s)
        expect(alarms).to_contain_text("Eyes not found")
        emulator.gaze = lambda reading: reading
        emulator.stop()
        expect(alarms).to_contain_text("Tracker lost")
        assert "Tracker lost" in page.title()
        emulator.start()
        expect(alarms).not_to_contain_text("Tracker lost")
        expect(page.locator(".timeline")).to_contain_text("Tracker back")

    expect(alarms).to_contain_text("No connection")
    with console() as site:
        page.goto(site.url)
        press(page, "Pause")
        page.reload()
        page.get_by_text("Pausing before the next page").wait_for()
        go_on_from(page, "passage")
        page.get_by_role("button", name="4", exact=True).dblclick()
        expect(buttons_of(page, "errors").first).to_be_enabled()
        type_in(page, "Note", "3 coughs")
        page.keyboard.press("Enter")
        page.keyboard.type("12")
        wait_for(lambda: [v["name"] for v in only_session().events("view")].count("errors") == 3)
        go_on_from(page, "errors")
        expect(buttons_of(page, "question").first).to_be_enabled()
        page.get_by_label("Sound alarms").click()
        page.keyboard.press("2")
        wait_for_view("paused")
        press(page, "Flag wrong task")
        expect(page.locator(".pages .verdict")).to_contain_text("wrong task")
        press(page, "Go on")
        go_on_from(page, "task")
        press(page, "Skip…")
        press(page, "Skip this page")
        for item in ITEMS:
            page.locator(f'button[value="{item} 7"]').click()
        press(page, "Next")
        page.locator(".badge", has_text="Finished").wait_for()
        assert page.locator("main img[src=x]").count() == 0

    session = only_session()
    assert (session.participant, session.header["group"]) == (MARKUP, 3)
    answers = {event["item"]: event["value"] for event in session.events("response")}
    del answers["next"]
    assert answers == {"se_score": 4, "errors_found": 12, "question_1": 2} | dict.fromkeys(ITEMS, 7)
    assert (session.notes[0]["text"], session.notes[0]["page"]) == (MARKUP, "s1p01")
    assert (session.notes[1]["text"], session.screen.distance_mm) == ("3 coughs", 650)
    assert session.screen.width_mm == 520
    assert session.flagged == {"s1p01"}
    assert session.events("page_end")[1]["columns"]["ended_by"] == "skip"


def test_a_terminals_session_is_validated_killed_resumed_and_aborted(page, xvfb, monkeypatch):
    monkeypatch.setenv("DISPLAY", xvfb(1280, 800))
    limits = "[calibration]\npoints = 5\nmax_error_deg = 0.001\n"
    write_protocol(limits + '[[block]]\nscenario = "best-choice"\n')
    # Calibration's targets go by at once, and the rest is as the command does it.
    program = (
        "from experiment.session import calibration; from experiment.cli import main; "
        "calibration._SETTLE_S, calibration._MEASURE_S = 0.0, 0.1; "
        "main('run study.toml --participant P07 --tracker sim'.split())"
    )
    alarms = page.locator("#alarms")
    with console() as site, subprocess.Popen([sys.executable, "-P", "-c", program]) as process:
        try:
            page.goto(site.url + "#live")
            expect(page.locator(".live h1")).to_have_text("P07")
            with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop
                thread.submit(asyncio.run, go_on_beside_a_stalled_socket(site)).result()
            go_on_from(page, "calibration")
            expect(alarms).to_contain_text("Validation failed")
            press(page, "Redo calibration")
            wait_for(lambda: len(only_session().events("validation")) == 2)
            press(page, "Accept validation")
            wait_for_view("instructions")
            press(page, "Recalibrate")
            page.get_by_text("Calibration begins").wait_for()
            assert "running" in site.call("launch", fails=True, protocol="demo", participant="P08")
        finally:
            process.kill()
        expect(alarms).to_contain_text("The session has stopped")
        alarms.get_by_role("button", name="Resume").click()
        press(page, "Abort…")
        press(page, "Abort now")
        wait_for(lambda: not running(only_session()))
        page.locator(".badge", has_text="Unfinished").wait_for()
        expect(alarms).to_be_empty()

    session = only_session()
    actions = [event["action"] for event in session.events("operator")]
    assert [a for a in actions if a != "press"] == [
        "retry_validation",
        "accept_validation",
        "abort",
    ]
    assert len(session.parts) == 2


async def go_on_beside_a_stalled_socket(site):
    """The socket asks for news, and never reads it."""
    wait_for_view("welcome")
    async with aiohttp.ClientSession() as client:
        socket = await client.ws_connect(site.url + "live")
        for _ in range(1000):
            await socket.send_json({"watching": True})
        time.sleep(1)
        site.call("press", session=only_session().path.name, button="next", view=1)
        wait_for_view("calibration")


def test_stored_sessions_are_reviewed_reported_and_withdrawn(page, simulated_study, gazelab):
    shutil.copytree(simulated_study / "sessions", "data")
    leaver = Session(session_folders(Path("data"))[0])
    gazelab("train", "data", "--label", "target", "--out", "ours.json")
    with console() as site:
        page.goto(site.url + "#sessions")
        expect(page.locator("tbody tr")).to_have_count(4)
        page.get_by_role("link", name=leaver.participant).click()
        press(page, "s1p02")
        page.wait_for_function("() => document.querySelector('img[src*=s1p02]')?.naturalWidth")
        expect(page.locator(".models")).to_have_text(
            ["Target: starting model (mostly simulated gaze)"] * 3  # picture, pages and scores
        )
        assert page.locator(".box").count() == len(leaver.events("page")[1]["aois"])
        press(page, "Report")
        page.locator(".badge", has_text="Ready").or_(page.get_by_text("Failed")).wait_for()
        assert site.call("results")[0]["error"] is None
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Open").click()
        expect(opened.value.locator("body")).to_contain_text(leaver.participant)
        assert not beyond_the_edge(page) + beyond_the_edge(opened.value)
        opened.value.close()

        page.get_by_role("link", name="Sessions").click()
        withdraw = page.locator("tr", has_text=leaver.participant).get_by_text("Withdraw")
        withdraw.click()
        expect(page.locator("dialog")).to_contain_text("ours.json")
        page.keyboard.press("Enter")
        expect(page.locator("dialog")).to_have_count(0)
        assert leaver.path.exists()
        withdraw.click()
        press(page, "Delete for good")
        press(page, "Close")
        expect(page.locator("tbody tr")).to_have_count(3)
        assert not leaver.path.exists()
        assert site.call("results") == []
