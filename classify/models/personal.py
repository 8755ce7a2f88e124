"""Learns what a model gets wrong for one participant, from earlier pages whose truth is known.

A Bayesian linear regression on the model's errors. It keeps sums, so its memory does not grow,
and it lets the pages decide how unlike the training people this participant is.
"""

import numpy as np

from classify.models.base import Memory
from classify.page import Floats

# Prior variance of the weights over that of the noise, from "like everyone" to "like no one".
_RATIOS = np.array([0.003, 0.03, 0.1, 0.3, 1, 3, 10, 30])
_LOG_PRIOR = -0.7 * np.arange(len(_RATIOS))


def correction(terms: Floats, memory: Memory) -> Floats | float:
    return terms @ np.array(memory["weights"]) if memory else 0.0


def learn(terms: Floats, errors: Floats, memory: Memory) -> Memory:
    gram = np.outer(terms, terms) + memory.get("gram", 0)
    cross = np.outer(terms, errors) + memory.get("cross", 0)
    squares = float(errors @ errors) + memory.get("squares", 0)
    pages = memory.get("pages", 0) + 1
    sizes, axes = np.linalg.eigh(gram)
    sizes, turned = np.maximum(sizes, 0), axes.T @ cross
    gains = 1 / (sizes + 1 / _RATIOS[:, None])
    unexplained = np.maximum(squares - gains @ (turned**2).sum(axis=1), 0)
    # Class errors sum to zero, so one of them is not free. The noise's prior is worth 4 pages.
    free, noise = (1, 0.7) if len(errors) == 1 else (len(errors) - 1, 0.2)
    evidence = _LOG_PRIOR - free / 2 * (
        np.log1p(_RATIOS[:, None] * sizes).sum(axis=1)
        + (pages + 4) * np.log(unexplained + 4 * noise)
    )
    belief = np.exp(evidence - evidence.max())
    weights = axes @ ((belief @ gains / belief.sum())[:, None] * turned)
    return {
        "pages": pages,
        "squares": squares,
        "gram": gram.tolist(),
        "cross": cross.tolist(),
        "weights": weights.tolist(),
    }
