"""A small convolutional network, which gives each step of the grid its log odds of fixation."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracker.events.features import Singles

SHIPPED = Path(__file__).with_name("network.json")
DILATIONS = (1, 2, 4, 8)
REACH = sum(DILATIONS)
"""How many frames on either side bear on a frame."""

_FRAMES_AT_ONCE = 1000


class Network(NamedTuple):
    """An input layer, one residual layer of three taps for each dilation, and an output layer."""

    weights: list[Singles]
    biases: list[Singles]

    def log_odds(self, frames: Singles) -> Singles:
        rows = np.clip(np.arange(-REACH, len(frames) + REACH), 0, len(frames) - 1)
        parts = [
            self.layers(frames[rows[start : start + _FRAMES_AT_ONCE + 2 * REACH]])[-1]
            for start in range(0, len(frames), _FRAMES_AT_ONCE)
        ]
        return np.concatenate(parts).ravel()

    def layers(self, frames: Singles) -> list[Singles]:
        """Every layer's output. The last is shorter than `frames` by `REACH` at each end."""
        output = frames @ self.weights[0] + self.biases[0]
        zeros = np.zeros_like(output)  # several times faster in `maximum` than a plain 0
        outputs = [np.maximum(output, zeros)]
        for by, taps, bias in zip(DILATIONS, self.weights[1:-1], self.biases[1:-1], strict=True):
            below = outputs[-1]
            output = below[: -2 * by] @ taps[0]
            output += below[by:-by] @ taps[1]
            output += below[2 * by :] @ taps[2]
            output += bias
            np.maximum(output, zeros[: len(output)], out=output)
            output += below[by:-by]
            outputs.append(output)
        return [*outputs, outputs[-1] @ self.weights[-1] + self.biases[-1]]

    def to_json(self, credit: str) -> str:
        saved = {
            name: [array.astype(float).round(4).tolist() for array in arrays]
            for name, arrays in self._asdict().items()
        }
        return json.dumps({"credit": credit, **saved}, separators=(",", ":")) + "\n"


def from_json(text: str) -> Network:
    saved = json.loads(text)
    return Network(*([np.array(a, np.float32) for a in saved[name]] for name in Network._fields))


@cache
def shipped_network() -> Network:
    return from_json(SHIPPED.read_text(encoding="utf-8"))
