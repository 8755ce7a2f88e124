"""A server for pages that hold personal data.

Every address begins with the token of one `Area`, so relative links, scripts and sockets all carry
it. A cookie would not do, since a browser sends it to every port of this computer.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from experiment.web.calls import FieldsError
from experiment.web.files import send_file
from stimuli import StimulusError
from tracker.errors import GazelabError, reason

LOOPBACK = "127.0.0.1"
_SHARED = Path(__file__).with_name("static")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_OUTDATED = "This address is not valid, or no longer. Use the one that gazelab printed last."
_ELSEWHERE = "This page opens only at its own address, exactly as that was given to you."


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Area:
    """Routes behind a token of their own, which opens no other area."""

    def __init__(self, router: web.UrlDispatcher, name: str) -> None:
        self._router, self._name = router, name
        self.token = new_token()
        self.refusal = _OUTDATED
        """What is said to somebody who comes with another token."""

    @property
    def path(self) -> str:
        return f"/{self._name}/{self.token}/"

    def get(self, path: str, handler: Handler) -> None:
        self._router.add_get(f"/{self._name}/{{token}}/{path}", handler)

    def post(self, path: str, handler: Handler) -> None:
        self._router.add_post(f"/{self._name}/{{token}}/{path}", handler)

    def page(self, folder: Path) -> None:
        """Serve `folder/index.html`, the rest as `static/`, and the shared files as `web/`."""

        def files_of(root: Path) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
            async def handler(request: web.Request) -> web.StreamResponse:
                return send_file(root, request.match_info.get("file", "index.html"))

            return handler

        self.get("", files_of(folder))
        self.get("static/{file}", files_of(folder))
        self.get("web/{file}", files_of(_SHARED))


class Server:
    def __init__(self) -> None:
        self.app = web.Application(middlewares=[self._guard, _explain])
        self.app.on_response_prepare.append(_add_headers)
        self._areas: dict[str, Area] = {}

    def area(self, name: str) -> Area:
        area = self._areas[name] = Area(self.app.router, name)
        return area

    @asynccontextmanager
    async def listening(self, host: str = LOOPBACK, port: int = 0) -> AsyncIterator[str]:
        """Gives the server's origin, to which an area's `path` is added. Port 0 is a free one."""
        runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                raise GazelabError(
                    f"Nothing can be served on {host}:{port} ({reason(error)}); choose another."
                ) from error
            address, port = runner.addresses[0][:2]
            yield f"http://{f'[{address}]' if ':' in address else address}:{port}"
        finally:
            await runner.cleanup()

    def run(self, host: str, port: int, ready: Callable[[str], None]) -> None:
        """Serve until Ctrl+C. `ready` is given the origin."""

        async def serve() -> None:
            async with self.listening(host, port) as origin:
                ready(origin)
                await asyncio.Event().wait()

        asyncio.run(serve())

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        _, name, token, *_ = [*request.raw_path.split("/"), "", ""]
        area = self._areas.get(name)
        if not (area and _names_this_server(request) and _comes_from_here(request)):
            raise web.HTTPForbidden(text=_ELSEWHERE)
        if not secrets.compare_digest(token.encode(errors="replace"), area.token.encode()):
            raise web.HTTPForbidden(text=area.refusal)
        return await handler(request)


def _names_this_server(request: web.Request) -> bool:
    """Any other name could be a web site's, pointed at this computer."""
    own = request.get_extra_info("sockname", [LOOPBACK])[0]
    try:
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname in (own, "localhost")
    except ValueError:
        return False


def _comes_from_here(request: web.Request) -> bool:
    """A browser names the origin of every socket, and of every request that can change anything."""
    return request.headers.get("Origin") in (None, f"http://{request.host}")


@web.middleware
async def _explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except FieldsError as error:
        return web.json_response({"error": str(error), "fields": error.problems}, status=400)
    except (GazelabError, StimulusError) as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename or 'A file'} cannot be used ({reason(error)})."
    return web.json_response({"error": problem}, status=400)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
