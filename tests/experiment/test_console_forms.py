"""The console's forms, in Chromium."""

import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from experiment.console import monitor
from experiment.display import Monitor
from tests.browser import browser_page
from tests.experiment.console_site import console, ending_jobs, press, problem_at, type_in
from tests.helpers import only_session, unused_address, write_protocol

RIG = Path("rig.toml")


@pytest.fixture
def page():
    with browser_page() as page, ending_jobs(), console() as site:
        page.goto(site.url + "#start")
        yield page


def open_tab(page, name):
    page.locator("nav").get_by_role("link", name=name).click()
    page.locator("h1", has_text=name).wait_for()


def saved_rig():
    return tomllib.loads(RIG.read_text("utf-8"))


def test_a_wrong_value_of_the_rig_is_refused_at_its_field_by_its_label(page):
    open_tab(page, "Rig")
    for label, typed, at, said in [
        ("ZeroMQ port", "Off", "ZeroMQ port", ": 'Off' is neither a port"),
        ("ZeroMQ port", "99999", "ZeroMQ port", ": '99999' is neither a port"),
        ("Tracker", "gazepoint://127.0.0.1:abc", "Tracker", ": '127.0.0.1:abc' is not a host"),
        ("Participant's screen", "left", "Participant's screen", " should be"),
        ("Width (px)", "1920", "Height (px)", " is missing; give both Width (px) and Height (px)"),
    ]:
        type_in(page, label, typed)
        press(page, "Save")
        expect(problem_at(page, at)).to_contain_text(at + said)
        expect(page.get_by_label(at, exact=True)).to_be_focused()
        assert not RIG.exists()
        type_in(page, label, "")
    RIG.write_text("distance_mm = 700  # from another console\n", "utf-8")
    type_in(page, "ZeroMQ port", "5556\n")
    page.get_by_text("The rig is saved.").wait_for()
    assert saved_rig() == {"distance_mm": 700, "publish": 5556}


def test_a_rig_file_with_mistakes_is_mended_from_the_page(page):
    RIG.write_text('# Room 12\nDistnce_mm = 600\nTracker = "sim"\ntracker = mouse\n', "utf-8")
    open_tab(page, "Rig")
    page.get_by_text("is not valid TOML").wait_for()
    page.get_by_label("The file's text").click()
    for key in ("ControlOrMeta+End", "Backspace", '"', *["ArrowLeft"] * 6, '"'):
        page.keyboard.press(key)
    press(page, "Save")
    expect(problem_at(page, "Distnce_mm")).to_contain_text("did you mean 'Eye distance (mm)'?")
    expect(page.get_by_text("given twice")).to_be_visible()
    type_in(page, "Eye distance (mm)", "600")
    for left in (1, 0):
        page.get_by_role("button", name="Remove").first.click()
        expect(page.get_by_role("button", name="Remove")).to_have_count(left)
        expect(page.locator("[aria-busy]")).to_have_count(0)
    assert saved_rig() == {"Tracker": "sim", "distance_mm": 600}
    assert RIG.read_text("utf-8").startswith("# Room 12\n")


def test_the_monitor_is_asked_about_from_another_process(xvfb, monkeypatch):
    monkeypatch.setenv("DISPLAY", xvfb(1024, 768))
    assert monitor.look_up(1)[:3] == (1, 1024, 768)
    assert monitor.look_up(2) is None


def test_missing_lengths_are_asked_for_once_with_the_monitors_size_filled_in(page, monkeypatch):
    monkeypatch.setattr(monitor, "look_up", lambda number: Monitor(number, 1920, 1080, 527, 296))
    RIG.write_text(f'tracker = "{unused_address()}"\n', "utf-8")
    press(page, "Start session")
    expect(page.get_by_label("Picture width (mm)")).to_have_value("527")
    press(page, "Save and start")
    expect(problem_at(page, "Eye distance (mm)")).to_have_text("Eye distance (mm) is needed.")
    page.keyboard.type("620\n")
    for again in (True, False):
        expect(page.locator("#alarms")).to_contain_text("The session did not start")
        press(page, "Dismiss")
        expect(page.locator("#alarms")).to_be_empty()
        if again:
            press(page, "Start session")
    assert [saved_rig()[f"{name}_mm"] for name in ("width", "height", "distance")] == [
        527,
        296,
        620,
    ]


def test_a_launch_that_fails_keeps_what_was_typed_and_shows_nobody_else(page):
    RIG.write_text(f'tracker = "{unused_address()}"\n', "utf-8")
    write_protocol(
        'questionnaire = false\n[[block]]\nscenario = "best-choice"\npractice_pages = 0\n'
    )
    page.reload()
    identity, group = page.get_by_label("ID", exact=True), page.locator(".figure b").last
    page.get_by_text("Autopilot", exact=True).click()
    expect(identity).to_have_value("rehearsal-01")
    page.get_by_text("More options", exact=True).click()
    type_in(page, "Pages", "1")
    page.get_by_label("Calibrate and validate").click()
    press(page, "Start session")
    page.wait_for_url("**/#live")
    page.get_by_text("No session running").wait_for()
    assert only_session().participant == "rehearsal-01"

    open_tab(page, "New session")
    expect(identity).to_have_value("P01")
    page.get_by_text("Rehearsal", exact=True).click()
    expect(identity).to_have_value("rehearsal-02")
    type_in(page, "ID", "Ann")
    page.get_by_text("More options", exact=True).click()
    expect(page.get_by_label("Pages", exact=True)).to_have_value("")
    type_in(page, "Group", "x")
    expect(problem_at(page, "Group")).to_have_text("Group should be a whole number.")
    type_in(page, "Group", "7")
    expect(group).to_have_text("7")
    press(page, "Start session")
    expect(page.locator("#alarms")).to_contain_text("There is no screen")
    page.get_by_role("link", name="Live").click()
    page.get_by_text("No session is running.").wait_for()
    expect(page.get_by_text("rehearsal-01")).to_be_hidden()
    press(page, "Dismiss")
    expect(page.locator("#alarms")).to_be_empty()
    open_tab(page, "New session")
    expect(identity).to_have_value("Ann")
    expect(group).to_have_text("7")
    expect(page.get_by_label("Rehearsal")).to_be_checked()
