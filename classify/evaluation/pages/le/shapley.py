"""SHAP values of a LightGBM model on the tested pages, by its own exact TreeSHAP."""

from collections.abc import Iterator, Sequence

import numpy as np

from classify.evaluation.methods import Finding
from classify.evaluation.pages.estimators import Fitted
from classify.page import Floats

_DETAILED = 30


def contributions(fitted: Fitted) -> Floats:
    """By page, output and feature. Two classes have one output: the second's log odds."""
    values = fitted.estimator.predict(fitted.test_rows, pred_contrib=True)
    return np.reshape(values, (len(values), -1, len(fitted.names) + 1))[:, :, :-1]


def explain(fitted: Fitted, outputs: Sequence[str]) -> Iterator[Finding]:
    """`outputs` names each class, or else the label."""
    values = contributions(fitted)
    if len(outputs) > 1:
        outputs = [outputs[int(code)] for code in fitted.estimator.classes_][-values.shape[1] :]
    sizes = np.abs(values).mean(axis=0)
    yield Finding(
        "shap",
        [
            {"feature": fitted.names[at], "output": outputs[output], "mean_abs_shap": size}
            | {"pages": len(values)}
            for (output, at), size in np.ndenumerate(sizes)
        ],
    )
    if len(outputs) == 1:
        yield Finding(
            "shap_values",
            [
                {"feature": fitted.names[at], "output": outputs[0], "value": value, "shap": shap}
                for at in np.argsort(-sizes[0])[:_DETAILED]
                for value, shap in zip(fitted.test_rows[:, at], values[:, 0, at], strict=True)
            ],
        )
