"""The search page's addresses."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from experiment.infolog.engine import Engine
from experiment.infolog.page import removing, searching, viewing
from experiment.infolog.page.library import Library
from experiment.web.calls import json_call
from experiment.web.server import Server


class SearchPage:
    def __init__(self, server: Server, engine: Engine) -> None:
        self._library = Library(engine)
        self._lock = threading.Lock()
        self.area = area = server.area("infolog")
        area.page(Path(__file__).with_name("static"))
        for call in (self.search, self.moment, self.plan_deletion, self.delete):
            area.post(f"api/{call.__name__}", json_call(call))
        area.get("thumbnail/{key}", _image(self._thumbnail, "image/jpeg"))
        area.get("picture/{key}", _image(self._picture, "image/jpeg"))
        area.get("heat/{key}", _image(self._heat, "image/png"))

    def search(self, search: searching.Search) -> dict[str, Any]:
        with self._current() as library:
            return searching.run(library, search)

    def moment(self, key: str, text: str = "", among: list[str] | None = None) -> dict[str, Any]:
        with self._current() as library:
            return viewing.moment(library, key, text, among)

    def plan_deletion(self, which: removing.Which) -> dict[str, Any]:
        with self._current() as library:
            return removing.plan(library, which)

    def delete(self, which: removing.Which, seal: str) -> None:
        with self._current() as library:
            try:
                removing.carry_out(library, which, seal)
            finally:
                library.refresh()

    @contextmanager
    def _current(self) -> Iterator[Library]:
        """Ids hold only while the lock does."""
        with self._lock:
            self._library.refresh()
            yield self._library

    def _thumbnail(self, key: str) -> bytes:
        with self._lock:
            return self._library.engine.thumbnail(self._library.id_of(key))

    def _picture(self, key: str) -> bytes:
        with self._lock:
            path = Path(self._library.items["path"][self._library.id_of(key)])
        return viewing.picture(path)

    def _heat(self, key: str) -> bytes:
        with self._lock:
            return viewing.heat(self._library, self._library.id_of(key))


def _image(draw: Callable[[str], bytes], content_type: str) -> Handler:
    async def handler(request: web.Request) -> web.Response:
        body = await asyncio.to_thread(draw, request.match_info["key"])
        return web.Response(body=body, content_type=content_type)

    return handler
