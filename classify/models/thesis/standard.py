"""Least squares, the neural network and the support vector machine, fitted by scikit-learn."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from classify.models.thesis.base import ArrayClassifier, as_log_odds, at_most, rbf
from classify.page import Floats, Ints


class LeastSquares(ArrayClassifier):
    def _fit(self, rows: Floats, positive: Ints) -> None:
        line = LinearRegression().fit(rows, positive)
        self.coef_, self.intercept_ = line.coef_, line.intercept_

    def _log_odds(self, rows: Floats) -> Floats:
        return as_log_odds(rows @ self.coef_ + self.intercept_)


class NeuralNetwork(ArrayClassifier):
    """One hidden layer. Its few steps of training are what keeps it from overfitting."""

    def __init__(
        self, hidden: int = 10, decay: float = 1.0, steps: int = 25, random_state: int = 0
    ) -> None:
        self.hidden = hidden
        self.decay = decay
        self.steps = steps
        self.random_state = random_state

    def _fit(self, rows: Floats, positive: Ints) -> None:
        network = MLPClassifier(
            (self.hidden,),
            "tanh",
            solver="lbfgs",
            alpha=self.decay,
            max_iter=self.steps,
            random_state=self.random_state,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            network.fit(rows, positive)
        self.into_, self.out_of_ = network.coefs_
        self.hidden_bias_, self.bias_ = network.intercepts_

    def _log_odds(self, rows: Floats) -> Floats:
        hidden = np.tanh(rows @ self.into_ + self.hidden_bias_)
        return np.ravel(hidden @ self.out_of_ + self.bias_)


class SupportVectorMachine(ArrayClassifier):
    """An RBF kernel, with the classes weighted equally. Fitting takes time in the square of the
    rows, so it uses `max_rows` of them at most."""

    def __init__(self, cost: float = 1.0, max_rows: int = 2500, random_state: int = 0) -> None:
        self.cost = cost
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit(self, rows: Floats, positive: Ints) -> None:
        used = at_most(self.max_rows, positive, self.random_state)
        machine = SVC(C=self.cost, gamma=1 / rows.shape[1], class_weight="balanced")
        machine.fit(rows[used], positive[used])
        self.vectors_, self.weights_ = machine.support_vectors_, machine.dual_coef_[0]
        self.intercept_ = machine.intercept_[0]

    def _log_odds(self, rows: Floats) -> Floats:
        margin = rbf(rows, self.vectors_, 1 / rows.shape[1]) @ self.weights_ + self.intercept_
        return np.asarray(2 * margin)  # puts the margin at a score of 0.88
