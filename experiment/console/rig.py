"""Edits the rig file, and finds out which trackers answer."""

import re
import tempfile
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from experiment.console.jobs import Job
from experiment.console.launcher import Launcher
from experiment.settings.base import plain_key
from experiment.settings.rig import Rig
from tracker import GazelabError, Screen, connect, devices
from tracker.devices import gazepoint
from tracker.devices.lsl.library import load_pylsl
from tracker.files.text import read_text

_FIRST_SAMPLE_S = 3.0
_LISTEN_S = 0.6
_LSL_SEARCH_S = 1.5
_FINDING = re.compile(r"(ok|note|FIX) +([^:]+): (.*)")
Value = str | int | float | None


class RigDesk:
    def __init__(self, file: Path, data: Path, launcher: Launcher) -> None:
        self._file, self._data, self._launcher = file, data, launcher

    def read(self) -> dict[str, Any]:
        """A file with a wrong value still gives its values, so that they can be put right."""
        result: dict[str, Any] = {"file": str(self._file.resolve()), "values": {}}
        try:
            values = self._document().unwrap().items()
            result["values"] = {plain_key(key): str(value) for key, value in values}
            self._launcher.rig()
        except GazelabError as error:
            result["problem"] = str(error)
        return result

    def save(self, values: dict[str, Value]) -> None:
        """Changes these keys only, and keeps comments. Nothing is written unless all is valid."""
        document = self._document()
        written = {plain_key(key): key for key in document}
        for key, value in values.items():
            name = written.get(key, key)
            if value is None:
                document.pop(name, None)
            elif document.get(name) != value:
                document[name] = value
        target = self._file.resolve()
        with tempfile.TemporaryDirectory(prefix=".gazelab-", dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            draft.write_bytes(tomlkit.dumps(document).encode(errors="replace"))
            try:
                rig = Rig.from_file(draft)
            except GazelabError as error:
                raise GazelabError(str(error).replace(str(draft), "Not saved")) from error
            if rig.tracker:
                devices.parse_address(rig.tracker)
            if rig.size_px:
                rig.screen(rig.size_px)
            draft.replace(target)

    def probe(self, typed: str = "") -> list[dict[str, Any]]:
        """Tries only what somebody has named, and Gazepoint Control on this computer."""
        with self._launcher.alone():
            saved = self.read()["values"].get("tracker")
            local = gazepoint.find_local()
            tried = [_try(name) for name in dict.fromkeys([typed.strip(), saved, local]) if name]
        absent = {"address": "Gazepoint Control on this computer", "text": "Not running."}
        return tried if local else [*tried, absent]

    def find_streams(self) -> list[dict[str, Any]]:
        with self._launcher.alone():
            lsl = load_pylsl()
            return [
                {
                    "address": f"lsl://{info.name()}",
                    "answers": True,
                    "text": f"{info.type() or 'A'} stream of {info.channel_count()} channels at "
                    f"{info.nominal_srate():g} Hz, from {info.hostname()}.",
                }
                for info in lsl.resolve_streams(_LSL_SEARCH_S)
                if info.channel_format() != lsl.cf_string
            ]

    def doctor(self) -> list[dict[str, str]]:
        with self._launcher.alone():
            job = Job("doctor", data=self._data, rig=self._launcher.rig_option)
            found = [match.groups() for line in job.output if (match := _FINDING.fullmatch(line))]
        if job.error and not any(verdict == "FIX" for verdict, *_ in found):
            raise GazelabError(job.error)
        return [dict(zip(("verdict", "subject", "text"), row, strict=True)) for row in found]

    def _document(self) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(read_text(self._file, limit_mb=1) if self._file.exists() else "")
        except TOMLKitError as error:
            raise GazelabError(
                f"{self._file} is not valid TOML ({error}); correct it in an editor, or delete it."
            ) from error


def _try(address: str) -> dict[str, Any]:
    try:
        with connect(address, screen=Screen(1920, 1080), record=False) as gaze:
            gaze.wait_for_samples(_FIRST_SAMPLE_S)
            gaze.sleep(_LISTEN_S)
            samples = gaze.drain()
    except GazelabError as error:
        return {"address": address, "answers": False, "text": str(error)}
    span_s = samples[-1].t_s - samples[0].t_s
    rate = f"About {(len(samples) - 1) / span_s:.0f} Hz" if span_s > 0 else "It stopped sending"
    eyes = "eyes found" if any(sample.valid for sample in samples) else "no eyes in view"
    text = f"{rate}, {devices.stand_in(address) or eyes}."
    return {"address": address, "answers": span_s > 0, "text": text}
