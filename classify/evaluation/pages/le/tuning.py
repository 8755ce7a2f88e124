"""Tuning with Optuna, as in Le's section 6.4: LightGBM for classes, a random forest for numbers."""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding
from classify.evaluation.pages.le.stages import Work

if TYPE_CHECKING:
    from optuna import Trial


def _boosting(trial: "Trial") -> dict[str, Any]:
    return {
        "learning_rate": trial.suggest_float("learning_rate", 0.01, 0.3, log=True),
        "num_leaves": trial.suggest_int("num_leaves", 4, 32, log=True),
        "min_child_samples": trial.suggest_int("min_child_samples", 3, 40, log=True),
        "subsample": trial.suggest_float("bagging_fraction", 0.4, 1),
        "colsample_bytree": trial.suggest_float("feature_fraction", 0.05, 1, log=True),
        "reg_lambda": trial.suggest_float("lambda_l2", 0.001, 10, log=True),
    }


def _forest(trial: "Trial", pages: int) -> dict[str, Any]:
    return {
        "max_depth": trial.suggest_int("max_depth", 3, 30, log=True),
        "min_samples_split": trial.suggest_int("min_samples_split", 2, 40, log=True),
        "min_weight_fraction_leaf": trial.suggest_float("min_weight_fraction_leaf", 0, 0.1),
        "max_samples": math.ceil(trial.suggest_float("max_samples", 0.3, 1) * pages),
        "max_features": trial.suggest_float("max_features", 0.02, 0.3, log=True),
    }


def tune(work: Work, fold: Fold, trials: int) -> Work:
    """Each trial is scored on the first inner fold: one validation set, as in the thesis."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    model, (fit, held) = "lgbm" if work.classes else "rf", work.inner_folds()[0]
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    makers, rows = [], []
    for number in range(trials):
        trial = study.ask()
        settings = _boosting(trial) if work.classes else _forest(trial, len(fit))
        makers.append(partial(work.models[model], **settings))
        study.tell(trial, score := work.score(held, work.guess(makers[-1], fit, held)))
        rows.append({"model": model, "trial": number, "inner_score": score, **trial.params})
    best = max(study.trials, key=lambda trial: trial.value or 0)
    found = [Finding("trials", rows)]
    if len({trial.value for trial in study.trials}) > 1:
        shares = optuna.importance.get_param_importances(study)
        rows = [
            {"model": model, "parameter": name, "importance": share, "best": best.params[name]}
            for name, share in shares.items()
        ]
        found.append(Finding("hyperparameters", rows))
    return replace(work, models={model: makers[best.number]}, findings=[*work.findings, *found])
