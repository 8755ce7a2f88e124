"""Describes pictures with a pretrained network, from the Hugging Face hub or from a folder.

The libraries are an extra, imported on first use. No file of a model is run as Python.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from stimuli import StimulusError
from stimuli.images import square

Vectors = NDArray[np.float32]
Network = Callable[[Vectors], Vectors]
"""From one picture, as (1, colour, y, x), to its vector."""

_ONNX_FILES = ("onnx/vision_model.onnx", "vision_model.onnx", "onnx/model.onnx", "model.onnx")
_PREPARATION = "preprocessor_config.json"
_OUTPUTS = ("image_embeds", "pooler_output", "last_hidden_state")


class Embedding:
    """An ONNX image encoder, such as CLIP's, or DINOv2 as its makers publish it."""

    def __init__(self, model: str) -> None:
        """`model` is a folder, or else a name on the hub, such as `facebook/dinov2-small`."""
        self._model = model
        try:
            self._network = _load(model)
            settings = _read_json(find_file(model, _PREPARATION), _PREPARATION)
            self.side_px = _side_px(settings)
            plain = not settings.get("do_normalize", True)
            self._mean = np.array(0 if plain else settings["image_mean"], np.float32)
            self._sd = np.array(1 if plain else settings["image_std"], np.float32)
        except ImportError as error:
            raise StimulusError(
                f"The model {model} needs {error.name}; install gazelab[embeddings]."
            ) from error
        except StimulusError:
            raise
        except Exception as error:  # onnxruntime's and safetensors' errors share no other base
            raise self._unusable(error) from error

    def describe(self, pictures: Sequence[Image.Image]) -> Vectors:
        """A row of length 1 for each picture, which is stretched to a square and not cropped."""
        if not pictures:
            return self.describe([Image.new("RGB", (1, 1))])[:0]
        rows = np.stack([self._vector(picture) for picture in pictures])
        lengths = np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
        return np.asarray(rows / lengths, np.float32)

    def _vector(self, picture: Image.Image) -> Vectors:
        levels = np.asarray(square(picture, self.side_px, "stretch"), np.float32) / 255
        pixels = ((levels - self._mean) / self._sd).transpose(2, 0, 1)[None]
        try:
            return self._network(pixels.astype(np.float32))
        except Exception as error:
            raise self._unusable(error) from error

    def _unusable(self, error: Exception) -> StimulusError:
        why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:160]
        return StimulusError(f"The model {self._model} cannot describe images ({why}).")


def find_file(model: str, *names: str) -> Path | None:
    """The first of these files that the model has. One downloaded before needs no connection."""
    if Path(model).is_dir():
        return next((path for name in names if (path := Path(model, name)).is_file()), None)
    from huggingface_hub import hf_hub_download

    for cached, name in product((True, False), names):
        with suppress(OSError, ValueError):  # a missing file, no connection, or no valid name
            return Path(hf_hub_download(model, name, local_files_only=cached))
    return None


def onnx_session(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Threads that spin while they wait would slow whatever runs next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])


def _load(model: str) -> Network:
    if path := find_file(model, *_ONNX_FILES):
        return _onnx(path)
    # The settings come first, so that weights which could not be run are not downloaded.
    if config := find_file(model, "config.json"):
        from stimuli.dino import Dino

        settings = _read_json(config, "config.json")
        is_dino = settings.get("model_type") == "dinov2"
        if is_dino and (path := find_file(model, "model.safetensors")):
            return Dino(settings, path)
    raise StimulusError(
        f"No ONNX or DINOv2 model was found at {model}; name a folder that holds one, or check "
        "its name on Hugging Face and the connection."
    )


def _onnx(path: Path) -> Network:
    session = onnx_session(path)
    outputs = [output.name for output in session.get_outputs()]
    wanted = next((name for name in _OUTPUTS if name in outputs), outputs[0])
    given = session.get_inputs()[0].name

    def network(pixels: Vectors) -> Vectors:
        result: Vectors = session.run([wanted], {given: pixels})[0][0]
        if result.ndim == 3:  # a convolutional network's maps
            result = result.mean(axis=(1, 2))
        return result[0] if result.ndim == 2 else result  # a transformer's first token sums up

    return network


def _read_json(path: Path | None, name: str) -> dict[str, Any]:
    if path is None:
        raise KeyError(name)
    return dict(json.loads(path.read_bytes()))


def _side_px(settings: dict[str, Any]) -> int:
    cropped = settings.get("do_center_crop", True) and settings.get("crop_size")
    size = cropped or settings["size"]
    return int(size if isinstance(size, int) else size.get("height") or size["shortest_edge"])
