"""A server on a thread of the test's own process, and requests to it."""

import asyncio
import contextlib
import http.client
import json
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from experiment.console.app import Console
from experiment.web.server import Server
from tests.helpers import kill, only_session, python_process, wait_for


@contextlib.contextmanager
def served(server):
    """Gives the server's origin."""
    origin, closing = Future(), threading.Event()

    async def serve():
        async with server.listening() as address:
            origin.set_result(address)
            await asyncio.to_thread(closing.wait)

    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(asyncio.run, serve())
        try:
            yield origin.result(timeout=60)
        finally:
            closing.set()
            serving.result()


def request(url, body=None, **headers):
    """The path goes as it is written. Returns the response, with its `body` read."""
    host = urlsplit(url).netloc
    with contextlib.closing(http.client.HTTPConnection(host, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", url.split(host, 1)[1], body, headers)
        response = connection.getresponse()
        response.body = response.read()
        return response


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def type_in(within, label, text):
    """Clicks the field, and types over what it holds."""
    field = within.get_by_label(label, exact=True)
    field.click()
    field.page.keyboard.press("ControlOrMeta+a")
    field.page.keyboard.press("Backspace")
    field.page.keyboard.type(text)


def problem_at(page, label):
    field = page.locator(".field", has=page.get_by_label(label, exact=True))
    return field.get_by_role("alert")


class Site:
    def __init__(self, url):
        self.url = url

    def call(self, name, fails=False, **values):
        response = request(f"{self.url}api/{name}", json.dumps(values))
        assert response.status == (400 if fails else 200), response.body
        return json.loads(response.body)["error"] if fails else json.loads(response.body)


@contextlib.contextmanager
def console():
    server = Server()
    path = Console(server, Path("data"), Path("rig.toml")).area.path
    with served(server) as origin:
        yield Site(origin + path)


@contextlib.contextmanager
def console_program(*options, launcher=()):
    """The command itself, which crashes at the end. What it has started is left running."""
    command = [*launcher, sys.executable, "-P", "-m", "experiment", "console", "--no-browser"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            site = Site(process.stdout.readline().split()[-1])
            site.process = python_process(process.pid)
            yield site
        finally:
            kill(process.pid)


def wait_for_view(name):
    wait_for(lambda: [view["name"] for view in only_session().events("view")][-1:] == [name])


def buttons_of(page, name):
    """Of the view with this name, once that has reached the console."""
    wait_for_view(name)
    number = only_session().events("view")[-1]["number"]
    return page.locator(f'.answers[data-view="{number}"] button')


def go_on_from(page, name):
    buttons_of(page, name).filter(has_text="Next").click()


@contextlib.contextmanager
def ending_jobs():
    """Jobs outlive the console, so those that were started inside are ended here."""
    before = set(psutil.Process().children(recursive=True))
    try:
        yield
    finally:
        for child in set(psutil.Process().children(recursive=True)) - before:
            with contextlib.suppress(psutil.Error):
                child.kill()
