"""Layers of plain arrays: one for a linear model, or several for a small neural network."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from classify.models.arrays import pack, unpack
from classify.page import Floats, Ints

_HIDDEN = (256, 128)
_BATCH = 256
_EPOCHS = 18
_FEWEST_STEPS, _MOST_STEPS = 600, 2500
_RATE = 3e-3
_DECAY = 0.7
_DROPOUT = 0.1
_GROUP_SHARE = 0.8
"""Of the loss; the rest is for naming the class."""


@dataclass
class Network:
    layers: list[tuple[Floats, Floats]]
    """Slopes and intercepts."""
    classes: Floats | None = None
    """If the outputs are groups of pages: a row for each, with 1 for its class."""

    def scores(self, rows: Floats) -> Floats:
        """Centred log odds of the classes, or one number."""
        for slopes, intercepts in self.layers[:-1]:
            rows = np.maximum(rows @ slopes + intercepts, 0)
        scores = rows @ self.layers[-1][0] + self.layers[-1][1]
        if self.classes is None:
            return scores
        scores = np.log(softmax(scores) @ self.classes + 1e-4)
        return np.asarray(scores - scores.mean(axis=1, keepdims=True))

    def to_json(self) -> dict[str, Any]:
        return {
            "layers": [[pack(part) for part in layer] for layer in self.layers],
            "classes": None if self.classes is None else pack(self.classes),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        layers = [(unpack(slopes), unpack(level)) for slopes, level in saved["layers"]]
        return cls(layers, saved["classes"] and unpack(saved["classes"]))


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def fit_network(rows: Floats, answers: Floats, weights: Floats, people: Ints) -> Network:
    """Learns to tell each person's way of doing each class, and adds these up by class.

    People do one task in different ways, and the finer question leaves less room to learn noise.
    Fitted by AdamW, with dropout.
    """
    random = np.random.default_rng(0)
    count = answers.shape[1]
    kinds, groups = np.unique(people * count + answers.argmax(axis=1), return_inverse=True)
    classes = np.eye(count)[kinds % count]
    layers = [
        (random.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs))
        for inputs, outputs in pairwise([rows.shape[1], *_HIDDEN, len(kinds)])
    ]
    parts = [part.astype(np.float32) for layer in layers for part in layer]
    drifts, powers = ([np.zeros_like(part) for part in parts] for _ in range(2))
    steps = min(max(_EPOCHS * len(rows) // _BATCH, _FEWEST_STEPS), _MOST_STEPS)
    order = [random.permutation(len(rows)) for _ in range(steps * _BATCH // len(rows) + 1)]
    batches = np.concatenate(order)[: steps * _BATCH].reshape(steps, _BATCH)
    single = rows.astype(np.float32)
    for step, batch in enumerate(batches, 1):
        inputs = _forward(parts, single[batch], random)
        shares = softmax(inputs[-1] @ parts[-2] + parts[-1])
        in_class = shares * (answers[batch] @ classes.T) + 1e-20
        errors = shares - (1 - _GROUP_SHARE) * in_class / in_class.sum(axis=1, keepdims=True)
        errors[np.arange(_BATCH), groups[batch]] -= _GROUP_SHARE
        slopes = _backward(parts, inputs, errors * weights[batch, None] / _BATCH)
        rate = _RATE * min(step / 50, 1) * (1 - step / steps)
        for part, drift, power, slope in zip(parts, drifts, powers, slopes, strict=True):
            drift += 0.1 * (slope - drift)
            power += 0.01 * (slope * slope - power)
            part -= rate * (drift / (np.sqrt(power / (1 - 0.99**step)) + 1e-8) + _DECAY * part)
    fitted = [part.astype(float).round(4) for part in parts]
    return Network(list(zip(fitted[::2], fitted[1::2], strict=True)), classes)


def _forward(parts: list[Any], rows: Any, random: np.random.Generator) -> list[Any]:
    """What goes into each layer."""

    def thinned(values: Any) -> Any:
        return values * (random.random(values.shape, np.float32) > _DROPOUT) / (1 - _DROPOUT)

    inputs = [thinned(rows)]
    for slopes, intercepts in zip(parts[:-2:2], parts[1:-2:2], strict=True):
        inputs.append(thinned(np.maximum(inputs[-1] @ slopes + intercepts, 0)))
    return inputs


def _backward(parts: list[Any], inputs: list[Any], errors: Any) -> list[Any]:
    """The loss's slope along each of `parts`."""
    slopes: list[Any] = []
    errors = errors.astype(np.float32)
    for layer in reversed(range(len(inputs))):
        slopes[:0] = inputs[layer].T @ errors, errors.sum(axis=0)
        if layer:
            errors = errors @ parts[2 * layer].T * (inputs[layer] > 0) / (1 - _DROPOUT)
    return slopes
