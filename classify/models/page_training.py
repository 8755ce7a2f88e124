"""Fits a page model, and measures it on people that it was not fitted on."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from classify.features.gaze import gaze_features
from classify.models.base import Model
from classify.models.blend import MEMBERS, balance
from classify.models.examples import Example, Task, gather
from classify.models.le import train_le
from classify.models.network import softmax
from classify.models.outcome import interval
from classify.models.pages import Blend, PageModel, with_condition
from classify.models.scaling import Scaling
from classify.models.views import Views, page_orders
from classify.page import Floats
from classify.study.pages import Entry
from tracker.errors import GazelabError, suggest

MODELS = ("blend", "classes", "le")
"""The default; the default, taking numbers as codes of classes; the thesis's baseline."""
_COMPONENTS = 32
# Of the linear model, the trees and the third member, until the pages say otherwise.
_USUAL_SHARES = np.array([1, 2, 3]) / 6
_STIFFNESS = 30


def train_page_model(entries: Iterable[Entry], label: str, name: str | None = None) -> Model:
    """`name` is one of `MODELS`. Practice pages, unfinished pages and pages without gaze are not
    fitted on."""
    kind = (name or MODELS[0]).strip().lower()
    if kind not in MODELS:
        raise GazelabError(f"There is no model '{name}' for {label}; {suggest(kind, MODELS)}")
    if kind == "le":
        return train_le(entries, label)
    column, pages = gather(entries, label, gaze_features)
    if Task.of(pages, column, kind == "classes").text_only:
        pages = [page for page in pages if not page.has_images]
    task, condition = Task.of(pages, column, kind == "classes"), None
    if column.casefold() == "comprehension":
        with suppress(GazelabError):  # the study has no conditions to tell apart
            condition = _fit(pages, Task.of(pages, "condition", as_classes=True), None)
    return _fit(pages, task, condition)[0]


def _fit(
    pages: list[Example], task: Task, condition: tuple[PageModel, Floats] | None
) -> tuple[PageModel, Floats]:
    """The model, and for each of `pages` an estimate that did not see that page's truth."""
    scaling = Scaling.of([gaze_features(one.page) for one in task.examples])
    if not scaling.names:
        raise GazelabError("Every page has the same gaze; check the samples or fixations table.")
    rows = np.array([scaling.row(gaze_features(one.page)) for one in pages])
    if condition:
        rows = with_condition(rows, condition[1])
    views = Views(rows, page_orders(pages, task))
    known, answers, later = task.known, task.answers, views.later

    members = np.empty((len(known), 2 * MEMBERS, answers.shape[1]))
    for train, test in task.splits():
        members[test] = views.scores(*views.fit(known[train], answers[train]), known[test])
    held_out = np.empty_like(answers)
    # Each fold is blended with weights chosen on the others.
    for train, test in task.splits():
        weights = _blend_weights(members[train], answers[train], later[known[train]])
        held_out[test] = _estimates(members[test], weights, later[known[test]])

    panels = views.fit(known, answers)
    weights = _blend_weights(members, answers, later[known])
    estimates = _estimates(views.scores(*panels, np.arange(len(pages))), weights, later)
    estimates[known] = held_out
    outcome = task.outcome
    if not outcome.classes:
        outcome = replace(outcome, errors=interval(answers - held_out))
    name, about = task.describe("linear and boosted", held_out)
    model = PageModel(
        task.column,
        name,
        outcome,
        scaling,
        Blend(*panels, weights, views.scales),
        _components(rows[known]),
        task.text_only,
        condition[0] if condition else None,
        about=about,
    )
    return model, estimates


def _estimates(members: Floats, weights: Floats, later: np.typing.NDArray[np.bool_]) -> Floats:
    scores = np.where(
        later[:, None], weights[MEMBERS:] @ members, weights[:MEMBERS] @ members[:, :MEMBERS]
    )
    return softmax(scores) if scores.shape[1] > 1 else scores


def _blend_weights(members: Floats, answers: Floats, later: np.typing.NDArray[np.bool_]) -> Floats:
    first = _stack(members[:, :MEMBERS], answers)
    return np.concatenate(
        [first, _stack(members[later], answers[later]) if later.any() else np.tile(first / 2, 2)]
    )


def _stack(members: Floats, answers: Floats) -> Floats:
    """Weights keep their usual shares unless many pages disagree. Their sum calibrates them."""
    importance, count = balance(answers)[:, None], members.shape[1]
    usual = np.resize(_USUAL_SHARES, count) * MEMBERS / count

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores = weights @ members
        if answers.shape[1] > 1:
            scores = softmax(scores)
            misfit = -(importance * answers * np.log(scores + 1e-12)).sum()
        else:
            misfit = ((scores - answers) ** 2).sum() / 2
        slope = np.einsum("pmk,pk->m", members, importance * (scores - answers))
        uneven, excess = weights - weights.sum() * usual, weights.sum() - 1
        slope += 2 * _STIFFNESS * (uneven - uneven @ usual) + 2 * excess
        return misfit + _STIFFNESS * uneven @ uneven + excess**2, slope

    best = minimize(loss, usual, jac=True, bounds=[(0.02, 2)] * count)
    return np.asarray(best.x.round(4))


def _components(rows: Floats) -> Floats:
    """Scaled so that a typical page's components have a length of 1."""
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    return np.asarray(axes[:, -_COMPONENTS:] / np.sqrt(variances[-_COMPONENTS:].sum())).round(5)
