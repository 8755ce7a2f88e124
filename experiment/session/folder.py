"""Writes a session's folder. Nothing in it is ever changed or replaced, only added to."""

import io
import json
import platform
import secrets
import shutil
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from experiment.screens.view import View
from experiment.session import control, stored
from experiment.session.course import Run
from experiment.session.history import History
from experiment.session.stored import folder_stem
from tracker import GazelabError, Screen, recording
from tracker.recording.appender import Appender, cannot_write
from tracker.recording.folders import new_folder
from tracker.recording.seal import seal
from tracker.samples import SAMPLE_TYPES

MAX_ID_LENGTH = 200
_LIBRARIES = ("gazelab", "psychopy-lib", "numpy", "pillow", "lightgbm", "scikit-learn")


def check_participant(participant: str) -> None:
    if not participant.strip() or len(participant) > MAX_ID_LENGTH:
        raise GazelabError(f"--participant needs an ID of 1 to {MAX_ID_LENGTH} characters.")
    if participant.encode(errors="replace").decode() != participant:
        raise GazelabError("--participant holds bytes that are not text; type it again.")


class SessionFolder:
    """One run of a session, which is one `part` of its folder."""

    def __init__(self, path: Path, header: Mapping[str, Any]) -> None:
        self.path = path
        self.header = header
        earlier = stored.Session(path)
        earlier.measure()
        self.course = earlier.course
        """What has happened so far, in this run and the earlier ones."""
        self.part = path / stored.part_name(len(stored.parts(path)) + 1)
        self.part.mkdir()
        self._running = ExitStack()
        self._running.callback(_remove, self.part / control.RUNNING)
        self._running.enter_context(control.held(self.part / control.RUNNING))
        self.painter = ThreadPoolExecutor(1)
        """Draws and compresses pictures, off the display's thread."""
        self.keeps_pictures = True
        self._saving: list[Future[None]] = []
        self._files = Appender(self.part)
        self.course.runs.append(Run())

    @classmethod
    def create(
        cls,
        history: History,
        screen: Screen,
        details: Mapping[str, Any],
        models: Mapping[str, bytes],
        needed_mb: float,
    ) -> Self:
        """`details` go into the header, beside who, when, where and with which software."""
        now = datetime.now().astimezone()
        header = {
            "format": stored.FORMAT,
            "uid": secrets.token_hex(8),
            "participant": history.participant,
            "session": history.next_session,
            "day": history.day_on(now.date()),
            "pages_before": history.pages,
            "started": now.isoformat(),
            "screen": asdict(screen),
            "labels": list(models),
            "sample_types": SAMPLE_TYPES,
            "software": {"python": platform.python_version(), "system": platform.system()}
            | {name: version(name) for name in _LIBRARIES},
            **details,
        }
        name = f"{folder_stem(history.participant)}_s{history.next_session}"
        path = new_folder(history.data, name, needed_mb)
        try:
            for index, content in enumerate(models.values()):
                stored.model_file(path, index).write_bytes(content)
            (path / stored.HEADER).write_text(json.dumps(header, indent=1), "utf-8")
            seal(path, headers=[stored.HEADER])
            return cls(path, header)
        except (OSError, GazelabError) as error:
            shutil.rmtree(path)
            if isinstance(error, OSError):
                raise GazelabError(cannot_write(path, error)) from error
            raise

    @property
    def problem(self) -> str | None:
        return self._files.problem

    def log(self, kind: str, t_s: float, **details: Any) -> None:
        event = {"kind": kind, "t_s": t_s, **details}
        self._files.append_json(stored.LOG, event)
        self.course.add(event)

    def flush(self) -> None:
        self._files.flush()

    def save_picture(self, name: str, view: View) -> str:
        """Keep a view as it was shown. Returns the file's name."""

        def save() -> None:
            png = io.BytesIO()
            view.picture.save(png, "PNG", compress_level=1)
            self._files.append(f"{name}.png", png.getvalue())

        if self.keeps_pictures:
            self._saving.append(self.painter.submit(save))
        return f"{name}.png"

    def close(self) -> None:
        """The recording has to be closed first, since this seals it too."""
        with self._running:
            self.painter.shutdown()
            self._files.close()
            for saving in self._saving:
                saving.result()
            if self.problem:
                raise GazelabError(self.problem)
            files = (path for path in self.part.iterdir() if not path.name.startswith("."))
            seal(self.path, files, [recording.HEADER])

    def discard(self) -> None:
        """Remove a run that failed to start, and the session too if it has no other."""
        self.painter.shutdown()
        self._files.close()
        self._running.close()
        shutil.rmtree(self.part if len(stored.parts(self.path)) > 1 else self.path)


def _remove(lock: Path) -> None:
    with suppress(OSError):  # on Windows, somebody may be looking at it
        lock.unlink()
