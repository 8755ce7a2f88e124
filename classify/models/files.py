"""Model files: plain JSON, so that opening one from another lab runs no code."""

import hashlib
import json
from importlib import import_module
from pathlib import Path
from typing import Any

from classify.models.base import Model, WithdrawnModel
from tracker.errors import GazelabError
from tracker.recording.reader import read_versioned

FORMAT = 1
_SHIPPED = Path(__file__).parent / "shipped"
# Imported on demand, since their libraries are slow to load.
_KINDS = {
    "TargetModel": "classify.models.targets",
    "ThesisModel": "classify.models.thesis.model",
    "PageModel": "classify.models.pages",
    "ForestModel": "classify.models.forest",
    "LeModel": "classify.models.le",
    "WithdrawnModel": "classify.models.base",
}


def starting_model(label: str) -> Path:
    """The model that a lab has before it trains its own."""
    return _SHIPPED / f"{label}.json"


def dump_model(model: Model) -> bytes:
    parts = model.to_json()
    content = {
        "format": FORMAT,
        "kind": type(model).__name__,
        "label": model.label,
        "name": model.name,
        "about": model.about | _features(parts),
    }
    return _sealed(content, parts)


def withdrawn_model(label: str) -> bytes:
    return dump_model(WithdrawnModel(label, "withdrawn"))


def rescaled_model(path: Path, factor: float) -> bytes:
    """The file of a model of numbers, changed so that its answers are multiplied by `factor`."""
    content = read_model_file(path)
    parts, _ = content.pop("model"), content.pop("sha256")
    outcome = parts["outcome"]
    outcome["spread"] *= factor
    for name in ("means", "limits", "usual"):
        outcome[name] = [value * factor for value in outcome[name]]
    return _sealed(content, parts)


def _sealed(content: dict[str, Any], parts: dict[str, Any]) -> bytes:
    whole = content | {"sha256": _digest(parts), "model": parts}
    return json.dumps(whole, indent=1).encode() + b"\n"


def read_model_file(path: Path) -> dict[str, Any]:
    """The file's content, checked, without loading any model library."""
    content = read_versioned(path, FORMAT)
    if not {"kind", "label", "name", "about", "model"} <= content.keys():
        raise GazelabError(f"{path} is not a gazelab model; make one with gazelab train.")
    # LightGBM can crash the process on damaged trees.
    if content["kind"] not in _KINDS or content.get("sha256") != _digest(content["model"]):
        raise GazelabError(f"The model {path} is damaged; copy or train it again.")
    return content


def load_model(path: Path) -> Model:
    content = read_model_file(path)
    kind = getattr(import_module(_KINDS[content["kind"]]), content["kind"])
    try:
        model: Model = kind.from_json(content["label"], content["name"], content["model"])
    except (KeyError, TypeError, ValueError) as error:
        raise GazelabError(f"The model {path} cannot be used ({error}); train it again.") from error
    model.about = content["about"]
    return model


def _features(parts: dict[str, Any]) -> dict[str, list[str]]:
    """A page model's are those that its fitted part names. The others list theirs in training."""
    fitted = parts.get("scaling") or parts.get("forest")
    return {"features": fitted["names"]} if fitted else {}


def _digest(parts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
