"""From images' log odds to their probabilities, and what fitting them needs."""

import numpy as np
from scipy.special import expit

from classify.page import Floats, Ints


def probabilities(log_odds: Floats, starts: Ints | None) -> Floats:
    """With `starts`, the first row of each page, every page has exactly one target."""
    if starts is None:
        return np.asarray(expit(log_odds))
    sizes = np.diff(starts, append=len(log_odds))
    odds = np.exp(log_odds - np.repeat(np.maximum.reduceat(log_odds, starts), sizes))
    return np.asarray(odds / np.repeat(np.add.reduceat(odds, starts), sizes))


def fit_weights(
    terms: Floats,
    answers: Floats,
    log_odds: Floats,
    starts: Ints | None,
    prior: tuple[Floats, Floats],
) -> tuple[Floats, Floats]:
    """Bayesian logistic regression of what to add to `log_odds`, by Laplace's approximation.

    `prior` and the result are the weights and their precision matrix.
    """
    before, certainty = prior

    def cost(weights: Floats) -> tuple[float, Floats]:
        expected = probabilities(log_odds + terms @ weights, starts)
        of_answers = np.where(answers == 1, expected, 1 - expected if starts is None else 1)
        moved = weights - before
        return moved @ certainty @ moved / 2 - np.log(of_answers + 1e-300).sum(), expected

    weights, (lowest, expected) = before, cost(before)
    for _ in range(12):
        weighted = terms * (expected * (1 - expected) if starts is None else expected)[:, None]
        curvature = certainty + weighted.T @ terms
        if starts is not None:
            means = np.add.reduceat(weighted, starts)
            curvature -= means.T @ means
        slope = terms.T @ (answers - expected) - certainty @ (weights - before)
        step = np.linalg.solve(curvature, slope)
        if step @ slope < 1e-3 * lowest:
            return weights + step, curvature
        for share in 0.5 ** np.arange(10):  # a whole step can overshoot
            tried, expected = cost(weights + share * step)
            if tried < lowest:
                break
        weights, lowest = weights + share * step, tried
    return weights, curvature
