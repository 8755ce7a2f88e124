"""Reports, analyses and exports, each in a folder of its own inside the data folder."""

import asyncio
import contextlib
import re
import shutil
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Literal, get_args
from urllib.parse import quote

from aiohttp import web

from experiment.console.catalogue import Catalogue
from experiment.console.jobs import Job
from experiment.session.folder import folder_stem
from experiment.session.withdrawal import RESULTS
from experiment.web.files import confined, send_file
from experiment.web.server import Area
from tracker import GazelabError
from tracker.recording.folders import new_folder

Kind = Literal["report", "evaluation", "analysis", "tables", "parquet", "xlsx", "bids"]
_COMMANDS = {"report": "report", "evaluation": "evaluate", "analysis": "analyse"}
"""The other kinds are formats of `export`."""
_INDEX = "index.html"
_MADE_IN_A_TERMINAL = ("annotation",)
_NAME = re.compile(
    f"(?:{'|'.join(get_args(Kind) + _MADE_IN_A_TERMINAL)})_"
    r"(?:(?P<whose>.+)-s\d+|.+)_(?P<made>\d{4}-\d\d-\d\d_\d{6})(?:_\d+)?"
)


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
        if session is not None:
            stored = self._catalogue.open(session)
            study, subject = stored.path, f"{folder_stem(stored.participant)}-s{stored.number}"
        if pseudonymise:
            subject = f"{'study' if session is None else 'session'}-pseudonymised"
        out = new_folder(self._root, f"{kind}_{subject}")
        self._jobs[out.name] = Job(
            _COMMANDS.get(kind, "export"),
            str(study),
            background=True,
            out=out,
            format=None if kind in _COMMANDS else kind,
            label=label if kind == "evaluation" else None,
            pseudonymise=pseudonymise,
            include_simulated=include_simulated,
        )
        return out.name

    def listing(self) -> list[dict[str, Any]]:
        """The newest first."""
        rows = [self._describe(p, name["made"]) for p in self._root.glob("*") if (name := _own(p))]
        return sorted(rows, key=lambda row: row["made"], reverse=True)

    def delete(self, result: str) -> None:
        folder = self._finished(result)
        shutil.rmtree(folder)
        self._jobs.pop(result, None)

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

    def _describe(self, folder: Path, made: str) -> dict[str, Any]:
        job = self._jobs.get(folder.name)
        running = bool(job and job.running)
        report = f"{self._reports.path}{quote(folder.name)}/{_INDEX}"
        return {
            "id": folder.name,
            "made": datetime.strptime(made, "%Y-%m-%d_%H%M%S").astimezone().isoformat(),
            "running": running,
            "ready": not running and any(folder.glob("[!.]*")),
            "report": report if (folder / _INDEX).exists() else None,
            "said": job.output if job and not running else [],
            "error": job.error if job else None,
        }


def sort_out(paths: list[Path], participant: str) -> dict[str, list[Path]]:
    """The results that may hold their data, and what somebody has put among them."""
    stems = (None, folder_stem(participant))
    return {
        "results": [path for path in paths if (name := _own(path)) and name["whose"] in stems],
        "foreign": [path for path in paths if not _own(path)],
    }


def _own(path: Path) -> re.Match[str] | None:
    """Only what gazelab has made can be made again, so nothing else is listed or deleted."""
    return _NAME.fullmatch(path.name) if path.is_dir() else None


def _zip(folder: Path, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and folder in path.resolve().parents:
                archive.write(path, path.relative_to(folder.parent))
