"""Edits the rig file, and finds out which trackers answer."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from experiment.console.jobs import Job
from experiment.console.launcher import Launcher
from experiment.export.output import scratch_folder
from experiment.settings.base import Mistake, SettingsError, plain_key
from experiment.settings.rig import Rig
from experiment.web.calls import FieldsError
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
        """A file with mistakes still gives its values or, failing that, its text, to be mended."""
        result: dict[str, Any] = {"file": str(self._file.resolve()), "values": {}}
        try:
            result["text"] = self._text()
            content = self._document(result["text"]).unwrap()
            result["values"] = {name: str(content[key]) for name, key in _names(content).items()}
            del result["text"]
            self._check(content)
        except GazelabError as error:
            result["problem"] = {"message": str(error), "fields": getattr(error, "problems", {})}
        return result

    def save(self, values: dict[str, Value]) -> None:
        """Changes these keys only, and keeps comments. Nothing is written unless all is valid."""
        document = self._document(self._text())
        keys = _names(document)
        for name, value in values.items():
            if value is None:
                document.pop(keys.get(name, name), None)
            else:
                document[keys.get(name, name)] = value
        self._check(document.unwrap())
        self.save_text(tomlkit.dumps(document))

    def save_text(self, text: str) -> None:
        """For a file that is not TOML. Once it is, the form shows any other mistakes."""
        self._document(text)
        target = self._file.resolve()
        with scratch_folder(target.parent) as scratch:
            draft = scratch / target.name
            draft.write_bytes(text.encode(errors="replace"))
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

    def _text(self) -> str:
        return read_text(self._file, limit_mb=1) if self._file.exists() else ""

    def _document(self, text: str) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(text)
        except TOMLKitError as error:
            raise GazelabError(f"{self._file} is not valid TOML ({error}); correct it.") from error

    def _check(self, content: dict[str, Any]) -> None:
        try:
            rig = Rig.from_content(content, self._file)
            if rig.size_px:
                rig.screen(rig.size_px)
        except SettingsError as error:
            raise FieldsError(dict(map(_at_field, error.mistakes))) from error
        except GazelabError as error:
            raise FieldsError(dict([_at_field(Mistake((), str(error)))])) from error


def _names(keys: Iterable[str]) -> dict[str, str]:
    """The file's keys, by the name of their field. One that has no place keeps its spelling."""
    names: dict[str, str] = {}
    for key in keys:
        plain = plain_key(key)
        names[key if plain not in Rig.model_fields else f"{key} " if plain in names else plain] = (
            key
        )
    return names


def _at_field(mistake: Mistake) -> tuple[str, str]:
    """A mistake in several values together goes to the first that it names."""
    named = (word for word in re.findall(r"\w+", mistake.message) if word in Rig.model_fields)
    name = str(next(chain(mistake.place, named), ""))
    text = mistake.message.removeprefix(f"in {name}, ")
    return name, text if text.endswith((".", "?")) else f"{text}."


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
