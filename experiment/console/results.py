"""Reports, analyses and exports, each in a folder of its own inside the data folder."""

import asyncio
import contextlib
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Literal
from urllib.parse import quote

from aiohttp import web

from experiment.console.catalogue import Catalogue
from experiment.console.jobs import Job
from experiment.privacy.holdings import identify
from experiment.privacy.records import (
    RESULT_NAME,
    RESULTS,
    Record,
    Workplace,
    age_s,
    current_record,
    read_record,
    remove,
)
from experiment.session import control
from experiment.session.stored import folder_stem
from experiment.web.files import confined, send_file
from experiment.web.server import Area
from tracker import GazelabError
from tracker.recording.folders import new_folder

Kind = Literal["report", "evaluation", "analysis", "tables", "parquet", "xlsx", "bids"]
_COMMANDS = {"report": "report", "evaluation": "evaluate", "analysis": "analyse"}
"""The other kinds are formats of `export`."""
_INDEX = "index.html"
_JUST_MADE_S = 5


class Results:
    def __init__(self, catalogue: Catalogue, reports: Area) -> None:
        """A report's scripts can read its address, so `reports` has a token that opens no more."""
        self._catalogue, self._reports = catalogue, reports
        self._root = catalogue.data / RESULTS
        self._jobs: dict[str, Job] = {}
        reports.get("{result}/{file:[^/]+[.]html}", self._report)

    def make(
        self,
        kind: Kind,
        session: str | None = None,
        pseudonymise: bool = False,
        include_simulated: bool = False,
        label: str = "",
    ) -> str:
        """Of one session, or of the whole study. An evaluation predicts the `label`."""
        label = label.strip()
        if kind == "evaluation" and not (label and label.isprintable()):
            raise GazelabError("An evaluation needs a label; type one, such as target.")
        study, subject = self._catalogue.data, "study"
        pseudonymise &= kind not in _COMMANDS
        record = Record(kind=kind, title=label if kind == "evaluation" else "")
        if session is not None:
            stored = self._catalogue.open(session)
            study, subject = stored.path, f"{folder_stem(stored.participant)}-s{stored.number}"
            record.holds = {stored.participant: identify(stored.path).fingerprints}
        if pseudonymise:
            subject = f"{'study' if session is None else 'session'}-pseudonymised"
        out = new_folder(self._root, f"{kind}_{subject}")
        place = Workplace.of(out, kind)
        place.path.mkdir()
        with control.held(place.lock):  # the job waits for this, and then finds its record
            job = self._jobs[out.name] = Job(
                _COMMANDS.get(kind, "export"),
                str(study),
                background=True,
                out=out,
                format=None if kind in _COMMANDS else kind,
                label=record.title or None,
                pseudonymise=pseudonymise,
                include_simulated=include_simulated,
            )
            record.process = control.this_process(job.pid)
            record.write(place.record)
        return out.name

    def listing(self) -> list[dict[str, Any]]:
        """The newest first. Only what gazelab has named is listed, or can be deleted."""
        for result, job in list(self._jobs.items()):
            if not job.running:
                self._jobs.pop(result, None)
                with contextlib.suppress(OSError):  # another request is doing the same
                    _explain_false_start(self._root / result, job)
        rows = []
        for folder in self._root.glob("*"):
            with contextlib.suppress(FileNotFoundError):  # a withdrawal has just removed it
                if (name := RESULT_NAME.fullmatch(folder.name)) and (record := _record(folder)):
                    rows.append(self._describe(folder, name["made"], record))
        return sorted(rows, key=lambda row: (row["made"], row["id"]), reverse=True)

    def delete(self, result: str) -> None:
        remove(self._finished(result))

    async def download(self, request: web.Request) -> web.StreamResponse:
        folder = self._finished(request.match_info["result"])
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(folder.name)}.zip"}
        response = web.StreamResponse(headers=headers)
        with tempfile.TemporaryFile() as archive:
            await asyncio.to_thread(_zip, folder, archive)
            response.content_type, response.content_length = "application/zip", archive.tell()
            archive.seek(0)
            await response.prepare(request)
            with contextlib.suppress(ConnectionError):  # the download was cancelled
                while block := await asyncio.to_thread(archive.read, 1 << 20):
                    await response.write(block)
        return response

    async def _report(self, request: web.Request) -> web.FileResponse:
        name = "{result}/{file}".format_map(request.match_info)
        return send_file(self._root, name, sandboxed=True)

    def _finished(self, result: str) -> Path:
        if result not in (row["id"] for row in self.listing() if not row["running"]):
            raise GazelabError(f"There is no finished result '{result}'; reload the list.")
        return confined(self._root, result)

    def _describe(self, folder: Path, made: str, record: Record) -> dict[str, Any]:
        report = f"{self._reports.path}{quote(folder.name)}/{_INDEX}"
        return {
            "id": folder.name,
            "title": record.title,
            "made": datetime.strptime(made, "%Y-%m-%d_%H%M%S").astimezone().isoformat(),
            "state": record.state,
            "running": record.state == "running",
            "ready": record.state in ("ready", "incomplete"),
            "report": report if (folder / _INDEX).exists() else None,
            "said": record.said if record.state != "running" else [],
            "error": " ".join(record.reasons) or None,
        }


def _record(folder: Path) -> Record | None:
    """None for a file, and for a folder whose job is about to begin."""
    if not folder.is_dir():
        return None
    just_made = age_s(folder) < _JUST_MADE_S
    if record := current_record(folder):
        return record
    if any(folder.glob("[!.]*")):  # an earlier version made it
        return Record(kind="", state="ready")
    return None if just_made else Record(kind="", state="failed")


def _explain_false_start(folder: Path, job: Job) -> None:
    """A job that ends before it has taken up its record cannot say why itself."""
    for place in Workplace.all_in(folder):
        if job.error and (record := read_record(place.record)) and record.process:
            record.state, record.reasons, record.process = "failed", [job.error], None
            record.write(place.finished_record)
            remove(place.path)


def _zip(folder: Path, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and folder in path.resolve().parents:
                archive.write(path, path.relative_to(folder.parent))
