"""The protocols and models that the operator can choose from."""

import contextlib
import itertools
from pathlib import Path
from typing import Any

from classify.models.files import read_model_file
from experiment.console.jobs import Job
from experiment.scenarios.base import Materials
from experiment.settings.protocol import BUILT_IN, Protocol, built_in_names, load_protocol
from experiment.web.calls import FieldsError
from stimuli import StimulusError
from stimuli.images import Collection, ImageFolder
from tracker import GazelabError
from tracker.files.text import read_text

_MODEL_FOLDERS = (".", "models")
_MODEL_START_BYTES = 200


def protocols() -> list[dict[str, Any]]:
    """The lab's own come first. One that cannot be read is listed with its problem."""
    listed = []
    for name, path in _protocol_files().items():
        entry: dict[str, Any] = {"id": name, "own": path.parent != BUILT_IN}
        try:
            entry["about"] = _opening_comment(read_text(path, limit_mb=1))
            loaded = load_protocol(str(path))
            entry["name"] = loaded.name
            entry["blocks"] = [block.scenario for block in loaded.block]
            entry["days"] = loaded.days
        except (GazelabError, StimulusError) as error:
            entry["problem"] = str(error)
        listed.append(entry)
    return listed


def protocol(name: str) -> Protocol:
    return load_protocol(protocol_argument(name))


def protocol_argument(name: str) -> str:
    if path := _protocol_files().get(name):
        return str(path)
    raise GazelabError(f"There is no protocol '{name}'; choose one from the list.")


def check(rig: Path | None, protocol: str, passages: str = "") -> dict[str, Any]:
    argument = protocol_argument(protocol)
    job = Job("check", argument, rig=rig, passages=typed_path(passages), background=True)
    return {"lines": job.output, "error": job.error}


def images(protocol_name: str, folder: str) -> Collection:
    """A protocol's or, with none, a folder's."""
    if protocol_name:
        return Materials(protocol(protocol_name).images).images
    path = typed_path(folder)
    if not (path and Path(path).is_dir()):
        raise FieldsError({"folder": f"there is no folder '{path or ''}'; type the images' path."})
    return ImageFolder(Path(path))


def models() -> list[dict[str, str]]:
    found = []
    for path in (path for folder in _MODEL_FOLDERS for path in sorted(Path(folder).glob("*"))):
        with contextlib.suppress(OSError, GazelabError), path.open("rb") as file:
            if b'Model"' in file.read(_MODEL_START_BYTES):
                model = read_model_file(path)
                found.append({"file": str(path), "label": model["label"], "name": model["name"]})
    return found


def typed_path(text: str) -> str | None:
    """Windows puts quotation marks around a path that is copied."""
    if not text.strip().isprintable():
        raise GazelabError("The path holds a character that no file name can; type it again.")
    return text.strip().strip('"') or None


def _protocol_files() -> dict[str, Path]:
    own = {path.name: path for path in sorted(Path.cwd().glob("*.[tT][oO][mM][lL]"))}
    files = {name: path for name, path in own.items() if _has_blocks(path)}
    return files | {name: BUILT_IN / f"{name}.toml" for name in built_in_names()}


def _has_blocks(path: Path) -> bool:
    try:
        return "scenario" in read_text(path, limit_mb=1, errors="replace").lower()
    except GazelabError:
        return False


def _opening_comment(text: str) -> str:
    lines = itertools.takewhile(lambda line: line.startswith("#"), text.strip().splitlines())
    return " ".join(line.lstrip("# ") for line in lines)
