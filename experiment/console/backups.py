"""Keeps the rig's backup up to date, and says how it stands."""

import asyncio
import threading
from collections.abc import AsyncIterator
from time import perf_counter
from typing import Any

from aiohttp import web

from experiment.console.catalogue import Catalogue
from experiment.console.jobs import Job
from experiment.console.launcher import Launcher
from experiment.session import backup
from tracker import GazelabError

_LOOK_S = 10.0
_REST_S = 60.0
"""Between the copies that start by themselves, since one may fail every time."""


class Backups:
    def __init__(self, catalogue: Catalogue, launcher: Launcher) -> None:
        self._catalogue, self._launcher = catalogue, launcher
        self._job: Job | None = None
        self._outcome: tuple[backup.Standing | None, str | None] = None, None
        self._due_s = 0.0
        self._lock = threading.Lock()

    async def watching(self, _: web.Application) -> AsyncIterator[None]:
        """A drive that comes back is caught up with, whether or not a page is open."""

        async def watch() -> None:
            while True:
                await asyncio.to_thread(self.look)
                await asyncio.sleep(_LOOK_S)

        task = asyncio.create_task(watch())
        yield
        task.cancel()

    def look(self) -> dict[str, Any] | None:
        """How it stands, if the rig names one. Whatever waits is copied while no session runs."""
        try:
            folder = self._launcher.rig().backup
        except GazelabError:
            return None  # which Rig and New session explain
        if not folder:
            return None
        with self._lock:
            ended = self._job if self._job and not self._job.running else None
            standing = backup.standing(self._catalogue.data, folder)
            if ended:
                self._job, self._outcome = None, (standing, ended.error)
            due = standing.present and standing.waiting and perf_counter() >= self._due_s
            if due and not (self._job or self._launcher.busy):
                self._start(quick=True)
            left, error = self._outcome
            # A failure is shown until something changes. It includes the warnings that it left.
            warnings = [error] if error and left == standing else standing.warnings
            return {"folder": str(folder), "copying": bool(self._job), "warnings": warnings}

    def verify(self) -> None:
        """Copies what waits, and checks every copy again."""
        with self._lock:
            if self._launcher.busy:
                raise GazelabError("A session is running, and is backed up when it ends.")
            if not (self._job and self._job.running):
                self._start(quick=False)

    def _start(self, quick: bool) -> None:
        data, rig = self._catalogue.data, self._launcher.rig_option
        self._job = Job("backup", data=data, rig=rig, quick=quick, background=True)
        self._due_s = perf_counter() + _REST_S
