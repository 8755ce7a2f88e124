"""Real Chromium for the tests of pages: `with browser_page() as page`."""

import contextlib
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_PROGRAM = next(filter(None, map(shutil.which, _NAMES)), None)
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
_BEYOND_THE_EDGE = """() => [...document.querySelectorAll("nav a, table, button, input, .card")]
    .filter((each) => each.getBoundingClientRect().right > document.documentElement.clientWidth
        || each.matches("table") && each.offsetWidth > each.parentElement.offsetWidth + 1)
    .map((each) => each.outerHTML.slice(0, 300))"""
expect.set_options(timeout=60_000)


@contextlib.contextmanager
def browser_page(width=1280, height=800, launcher=()):
    """An error in a script, or a breach of the content policy, fails the test.

    `launcher` is a command that runs the browser, such as one that enters a network namespace.
    """
    if not _PROGRAM:  # before Playwright starts, which Wine cannot run
        pytest.skip("needs Chromium on the PATH")
    with (
        sync_playwright() as playwright,
        _page(playwright.chromium, width, height, launcher) as page,
    ):
        yield page


def page_in_another_browser(page, launcher=()):
    return _page(page.context.browser.browser_type, *page.viewport_size.values(), launcher)


def beyond_the_edge(page):
    """The elements that stick out of the window's right edge, or have to be scrolled sideways."""
    return page.evaluate(_BEYOND_THE_EDGE)


@contextlib.contextmanager
def _page(chromium, width, height, launcher):
    program = _PROGRAM
    with tempfile.TemporaryDirectory() as folder:
        if launcher:
            script = Path(folder, "browser")
            script.write_text(f'#!/bin/sh\nexec {shlex.join([*launcher, program])} "$@"\n', "utf-8")
            script.chmod(0o700)
            program = script
        with chromium.launch(executable_path=program, args=_OFFLINE) as browser:
            context = browser.new_context(viewport={"width": width, "height": height})
            context.set_default_timeout(60_000)
            errors = []
            context.on("weberror", lambda failure: errors.append(str(failure.error)))
            context.on(
                "console", lambda said: "Content Security" in said.text and errors.append(said)
            )
            yield context.new_page()
            assert not errors, errors
