"""Keeps watch on the running session, and tells each open page about it."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator
from typing import Any

from aiohttp import web
from pydantic import BaseModel, ValidationError

from experiment.console.catalogue import DAMAGE, Catalogue
from experiment.console.follower import Follower
from experiment.console.launcher import Launcher

_PULSE_S = 0.05
_IDLE_PULSE_S = 0.25
_SCAN_S = 2.0
_LAUNCHING_SCAN_S = 0.25


class Wish(BaseModel):
    """What a page asks for. It asks again once it has drawn the answer, so nothing piles up."""

    session: str | None = None
    """None is the one that runs, or ran last."""
    watching: bool = False


class Live:
    def __init__(self, catalogue: Catalogue, launcher: Launcher) -> None:
        self._catalogue, self._launcher = catalogue, launcher
        self._current: Follower | None = None
        self._lock = threading.Lock()

    async def scanning(self, _: web.Application) -> AsyncIterator[None]:
        """Finds sessions that were started from anywhere."""

        async def scan() -> None:
            while True:
                await asyncio.to_thread(self._catalogue.scan)
                for _ in range(round(_SCAN_S / _LAUNCHING_SCAN_S)):
                    await asyncio.sleep(_LAUNCHING_SCAN_S)
                    if self._launcher.starting:
                        break

        task = asyncio.create_task(scan())
        yield
        task.cancel()

    async def socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(compress=False, max_msg_size=1 << 16)
        await socket.prepare(request)
        sent: dict[str, Any] = {}
        with contextlib.suppress(ConnectionError, ValidationError):
            async for message in socket:
                wish = Wish.model_validate_json(message.data)
                await socket.send_json(await asyncio.to_thread(self.news, wish, sent))
                busy = wish.watching and self._catalogue.running
                await asyncio.sleep(_PULSE_S if busy else _IDLE_PULSE_S)
        return socket

    def news(self, wish: Wish, sent: dict[str, Any]) -> dict[str, Any]:
        """`sent` is one page's own, and holds what that page need not be sent again."""
        with self._lock:
            news: dict[str, Any] = {"starting": self._launcher.starting, "alarms": []}
            try:
                current = self._follow_current()
                news |= self._status(current)
                if launch := self._launcher.last:
                    news["launch"] = {"key": launch.key, "begun": launch.begun}
                if wish.watching and (shown := self._shown(wish.session, current, sent)):
                    news["pulse"] = shown.pulse()
                    for key, value in (("record", shown.record()), ("picture", shown.picture())):
                        if key not in sent or value is not sent[key]:
                            news[key] = sent[key] = value
            except DAMAGE as error:
                news["problem"] = f"The session cannot be read: {error}"
            return news

    def page_showing(self, session: str) -> str | None:
        with self._lock:
            current = self._follow_current()
            page = current.course.run.page if current and current.name == session else None
            return page.name if page else None

    def _follow_current(self) -> Follower | None:
        name, launch = self._catalogue.running, self._launcher.last
        if launch and not launch.session and not name:
            self._current = None  # the session before has nothing to do with this launch
        if name and not (self._current and self._current.name == name):
            self._current = Follower(name, self._catalogue.open(name))
        # It was withdrawn, or failed to start and removed itself.
        if self._current and not self._current.session.path.exists():
            self._current = None
        if self._current:
            self._current.update()
            if self._current.running and self._current.course.run.view:
                self._launcher.has_begun(self._current.name)
        return self._current

    def _shown(
        self, name: str | None, current: Follower | None, sent: dict[str, Any]
    ) -> Follower | None:
        if name is None or (current and current.name == name):
            return current
        shown: Follower | None = sent.get("follower")
        if not (shown and shown.name == name):
            shown = sent["follower"] = Follower(name, self._catalogue.open(name))
        shown.update()
        return shown

    def _status(self, current: Follower | None) -> dict[str, Any]:
        if current and current.running:
            return {
                "running": {"id": current.name, "participant": current.session.participant},
                "alarms": current.alarms(),
                "warning": current.warning,
            }
        launch = self._launcher.last
        if launch and not launch.session:
            error = launch.job.error
            failure = {"key": launch.key, "title": "The session did not start", "text": error}
            return {"failure": error and failure}
        if not current or current.course.run.ending not in (None, "failed"):
            return {}
        error = launch.job.error if launch and launch.session == current.name else None
        failure = {
            "key": f"{current.session.uid} {len(current.session.parts)}",
            "title": "The session has stopped",
            "text": f"{error or 'Its program was closed or failed.'} What was recorded is kept.",
            "resume": current.name if current.session.protocol else None,
        }
        return {"failure": failure}
