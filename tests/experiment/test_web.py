"""The guards of the server that gazelab's pages share."""

import asyncio
import json
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

from experiment.web.calls import json_call
from experiment.web.files import confined
from experiment.web.server import Server
from tests.experiment.console_site import request, served
from tests.helpers import posix_only
from tracker import GazelabError


def halve(number: int) -> int:
    if number % 2:
        raise GazelabError(f"{number} is odd.")
    return number // 2


async def open_socket(incoming):
    socket = web.WebSocketResponse()
    await socket.prepare(incoming)
    return socket


@pytest.fixture
def site():
    """The origin, the operator's address on it, and a guest's."""
    Path("page").mkdir()
    Path("page/index.html").write_text("<p>Hello")
    Path("private.txt").write_text("private")
    server = Server()
    operator, guest = server.area("operator"), server.area("guest")
    for area in (operator, guest):
        area.page(Path("page").resolve())
    operator.post("api/halve", json_call(halve))
    operator.get("socket", open_socket)
    with served(server) as origin:
        yield origin, origin + operator.path, origin + guest.path


def test_a_page_is_served_on_loopback_under_a_content_policy(site):
    origin, url, _ = site
    response = request(url)
    assert origin.startswith("http://127.0.0.1:")
    assert response.body == b"<p>Hello"
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert response.headers["Referrer-Policy"] == "no-referrer"
    assert request(url + "web/dom.js").headers["Content-Type"].startswith("text/javascript")


def test_every_request_needs_its_own_areas_token(site):
    origin, url, guest = site
    borrowed = guest.replace("/guest/", "/operator/")
    for address in (f"{origin}/", f"{origin}/operator/", url[:-2] + "/", borrowed):
        assert request(address).status == 403
        assert request(address + "web/dom.js").status == 403
        assert request(address + "api/halve", "{}").status == 403
    assert request(guest).status == 200
    assert request(guest + "api/halve", "{}").status == 404
    assert request(guest + "../../operator/x/api/halve", "{}").status == 404


@pytest.mark.parametrize(
    "headers",
    [{"Host": "lab.example"}, {"Host": "["}, {"Origin": "http://lab.example"}, {"Origin": "null"}],
)
def test_another_host_or_origin_is_refused(site, headers):
    assert request(site[1] + "api/halve", '{"number": 2}', **headers).status == 403


def test_a_socket_is_guarded_too(site):
    origin, url, _ = site

    async def opens(address, sender):
        async with aiohttp.ClientSession() as client:
            try:
                await (await client.ws_connect(address + "socket", origin=sender)).close()
            except aiohttp.WSServerHandshakeError:
                return False
            return True

    assert asyncio.run(opens(url, origin))
    assert not asyncio.run(opens(url, "http://lab.example"))
    assert not asyncio.run(opens(f"{origin}/operator/wrong/", origin))


def test_no_file_is_served_from_outside_its_folder(site):
    outside = Path("private.txt").resolve()
    for name in ("../private.txt", "..\\private.txt", str(outside), "a\0b", "x" * 5000, "."):
        with pytest.raises(web.HTTPNotFound):
            confined(Path("page"), name)
    assert request(site[1] + "static/..%2Fprivate.txt").status == 404


@posix_only("makes a symbolic link")
def test_no_link_leads_out_of_a_folder(site):
    Path("page/link.txt").symlink_to(Path("private.txt").resolve())
    assert request(site[1] + "static/link.txt").status == 404


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ('{"number": 3}', "3 is odd."),
        ('{"number": "many"}', "number should be a whole number."),
        ('{"number": 2, "other": 1}', "other: Unexpected"),
        ("[1]", "not a JSON object"),
        ("{", "not a JSON object"),
    ],
)
def test_a_bad_call_is_answered_with_a_sentence(site, body, answer):
    response = request(site[1] + "api/halve", body)
    assert response.status == 400
    assert answer in json.loads(response.body)["error"]
