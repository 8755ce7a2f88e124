"""Runs DINOv2 (Oquab and others 2023) on NumPy. Its makers publish no ONNX file, and PyTorch is
too large to install for one forward pass."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import erf, softmax

Array = NDArray[np.float32]


class Dino:
    def __init__(self, settings: dict[str, Any], weights: Path) -> None:
        self._settings = settings
        self._weights: dict[str, Array] = load_file(weights)

    def __call__(self, pixels: Array) -> Array:
        """The class token of one square picture, given as (1, colour, y, x)."""
        tokens = self._embed(pixels[0])
        for number in range(self._settings["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(self._norm(tokens, f"{layer}.norm1"), f"{layer}.attention")
            tokens += attended * self._weights[f"{layer}.layer_scale1.lambda1"]
            hidden = self._linear(self._norm(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1")
            mixed = self._linear(hidden * (1 + erf(hidden * 0.5**0.5)) / 2, f"{layer}.mlp.fc2")
            tokens += mixed * self._weights[f"{layer}.layer_scale2.lambda1"]
        return self._norm(tokens[0], "layernorm")

    def _embed(self, pixels: Array) -> Array:
        side = self._settings["patch_size"]
        across = pixels.shape[1] // side
        cut = pixels[:, : across * side, : across * side].reshape(3, across, side, across, side)
        patches = cut.transpose(1, 3, 0, 2, 4).reshape(across**2, -1)
        tokens = self._linear(patches, "embeddings.patch_embeddings.projection")
        places = self._weights["embeddings.position_embeddings"][0]
        trained = round((len(places) - 1) ** 0.5)
        resize, grid = _bicubic(trained, across), places[1:].reshape(trained, trained, -1)
        tokens += np.einsum("ay,bx,yxd->abd", resize, resize, grid, optimize=True).reshape(
            tokens.shape
        )
        return np.vstack([self._weights["embeddings.cls_token"][0] + places[0], tokens])

    def _attend(self, tokens: Array, name: str) -> Array:
        by_head = len(tokens), self._settings["num_attention_heads"], -1
        query, key, value = (
            self._linear(tokens, f"{name}.attention.{part}").reshape(by_head).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        shares = softmax(query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5, axis=-1)
        joined = (shares @ value).swapaxes(0, 1).reshape(tokens.shape)
        return self._linear(joined, f"{name}.output.dense")

    def _linear(self, rows: Array, name: str) -> Array:
        weight = self._weights[f"{name}.weight"]
        return rows @ weight.reshape(len(weight), -1).T + self._weights[f"{name}.bias"]

    def _norm(self, rows: Array, name: str) -> Array:
        spread = np.sqrt(rows.var(axis=-1, keepdims=True) + self._settings["layer_norm_eps"])
        standard: Array = (rows - rows.mean(axis=-1, keepdims=True)) / spread
        return standard * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _bicubic(old: int, new: int) -> Array:
    """The matrix that resamples a row as PyTorch does. Pillow's kernel and smoothing differ."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    gap = np.abs(centres[:, None] - taps)
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    matrix = np.zeros((new, old), np.float32)
    np.add.at(
        matrix, (np.arange(new)[:, None], taps.clip(0, old - 1)), np.where(gap < 1, near, far)
    )
    return matrix
