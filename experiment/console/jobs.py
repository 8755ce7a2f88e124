"""Runs gazelab's own commands, in processes that outlive the console."""

import contextlib
import os
import subprocess
import sys
import tempfile
from functools import cached_property
from typing import IO

import psutil


class Job:
    def __init__(self, *arguments: str, background: bool = False, **options: object) -> None:
        """An option that is None or False is left out, and a list repeats it.

        A `background` job leaves the processor to a running session.
        """
        # Nameless files: a pipe would fill up or break, and a named one would keep personal data.
        self._out, self._err = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
            flags |= subprocess.BELOW_NORMAL_PRIORITY_CLASS if background else 0
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "experiment", *arguments, *_as_options(options)],
            stdin=subprocess.PIPE,  # Windows takes NUL for a terminal, and questions would be asked
            stdout=self._out,
            stderr=self._err,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            start_new_session=True,
            creationflags=flags,
        )
        assert self._process.stdin
        self._process.stdin.close()
        if background and sys.platform != "win32":
            with contextlib.suppress(psutil.Error):
                psutil.Process(self._process.pid).nice(10)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def error(self) -> str | None:
        """Why it failed, once it has."""
        status = self._process.poll()
        if not status:
            return None
        if status in (1, 2) and self._errors:
            return self._errors[-1]
        return f"The program was stopped from outside (status {status})."

    @cached_property
    def output(self) -> list[str]:
        """Waits for the end."""
        return self._lines(self._out)

    @cached_property
    def _errors(self) -> list[str]:
        return self._lines(self._err)

    def _lines(self, file: IO[bytes]) -> list[str]:
        self._process.wait()
        file.seek(0)
        return [line for line in file.read().decode(errors="replace").splitlines() if line.strip()]


def _as_options(options: dict[str, object]) -> list[str]:
    """Each value is joined to its name, so that one beginning with a dash is still a value."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, given in options.items()
        for value in (given if isinstance(given, list) else [given])
        if value is not None and value is not False
    ]
