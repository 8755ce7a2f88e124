"""Real Chromium for the tests of pages: `with browser_page() as page`."""

import contextlib
import shutil

import pytest
from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextlib.contextmanager
def browser_page(width=1280, height=800):
    """An error in a script, or a breach of the content policy, fails the test."""
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_OFFLINE) as browser,
    ):
        context = browser.new_context(viewport={"width": width, "height": height})
        context.set_default_timeout(60_000)
        errors = []
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        context.on("console", lambda said: "Content Security" in said.text and errors.append(said))
        yield context.new_page()
        assert not errors, errors
