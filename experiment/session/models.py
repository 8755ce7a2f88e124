"""Chooses a session's models, and refuses one that does not fit the protocol.

Only the files are read, since the process that draws must not load the models' libraries.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from classify.features.evidence import EVIDENCE
from classify.models.columns import class_key
from classify.models.files import read_model_file, rescaled_model, starting_model
from experiment.scenarios.base import PlannedBlock
from experiment.scenarios.image_search import PlannedSearch
from experiment.scenarios.one_picture import PlannedPictures
from experiment.scenarios.reading import Reading
from experiment.scenarios.reading_design import CONDITIONS
from experiment.session.plan import Plan
from tracker import GazelabError

_STARTING_QUESTIONS = 3
_TOLERATED_RATIO = 2
"""Between what a model learnt and what the protocol has, of targets or of points."""


def choose_models(plan: Plan, given: Sequence[Path]) -> dict[str, Path]:
    """A label with no starting model is left out, unless one is given."""
    chosen: dict[str, Path] = {}
    for path in given:
        content, name = read_model_file(path), plan.protocol.name
        label = content["label"]
        if label not in plan.labels:
            hint = f"give one for {' or '.join(plan.labels)}" if plan.labels else "leave it out"
            raise GazelabError(
                f"The model {path} predicts {label}, which {name} has no use for; {hint}."
            )
        if label in chosen:
            raise GazelabError(
                f"The models {chosen[label]} and {path} both predict {label}; give one of them."
            )
        if content["kind"] == "TargetModel" and tuple(content["model"]["features"]) != EVIDENCE:
            raise GazelabError(f"The model {path} reads unknown features; train it again.")
        blocks = [block for block in plan.blocks if label in block.labels]
        blocks = [block for block in blocks if _is_meant_for(content, block)] or blocks
        for misfit in (text for block in blocks for text in _misfits(content, block)):
            raise GazelabError(
                f"The model {path} does not fit {name}, since {misfit}; train one on pages like "
                "these, or leave it out."
            )
        chosen[label] = path
    starting = {label: path for label in plan.labels if (path := starting_model(label)).exists()}
    if not any(isinstance(block.settings, Reading) for block in plan.blocks) and any(
        block.conditions for block in plan.blocks
    ):
        starting.pop("condition", None)  # it tells ways of reading apart
    if len(_question_counts(plan)) > 1:
        starting.pop("comprehension", None)  # one model cannot answer on two scales
    return starting | chosen


def model_contents(plan: Plan, models: Mapping[str, Path]) -> dict[str, bytes]:
    """What the session keeps of each. The starting model is scaled to the protocol's questions."""
    contents = {label: path.read_bytes() for label, path in models.items()}
    if (path := models.get("comprehension")) == starting_model("comprehension") and path:
        for questions in _question_counts(plan) - {_STARTING_QUESTIONS}:
            contents["comprehension"] = rescaled_model(path, questions / _STARTING_QUESTIONS)
    return contents


def _question_counts(plan: Plan) -> set[int]:
    return {
        block.settings.questions for block in plan.blocks if isinstance(block.settings, Reading)
    }


def labels_to_skip(plan: Plan, block: PlannedBlock, models: Sequence[Path]) -> list[str]:
    """Those of the other scenarios. Two may share `condition`, and its model knows only one."""
    skips = [label for label in plan.labels if label not in block.labels]
    if len({tuple(other.conditions) for other in plan.blocks if other.conditions}) > 1:
        contents = map(read_model_file, models)
        skips += [content["label"] for content in contents if not _is_meant_for(content, block)]
    return list(dict.fromkeys(skips))


def _is_meant_for(content: Mapping[str, Any], block: PlannedBlock) -> bool:
    if content["label"] != "condition" or not block.conditions:
        return True
    return bool(set(map(class_key, content["model"]["outcome"]["classes"])) & set(block.conditions))


def _misfits(content: Mapping[str, Any], block: PlannedBlock) -> Iterator[str]:
    label, model = content["label"], content["model"]
    if isinstance(block, PlannedSearch | PlannedPictures) and model.get("text_only"):
        yield "it has only seen text and the pages hold pictures"
    if isinstance(block, PlannedSearch) and label == "target":
        yield from _target_misfits(content, block)
    elif isinstance(block, PlannedPictures) and label == "condition":
        classes = model["outcome"]["classes"]
        if not (classes and set(map(class_key, classes)) <= set(block.conditions)):
            yield _other_conditions(classes, block.conditions)
    elif isinstance(block.settings, Reading):
        if label == "condition":
            yield from _condition_misfits(model["outcome"]["classes"])
        if label == "comprehension":
            yield from _score_misfits(model["outcome"], block.settings.questions)


def _target_misfits(content: Mapping[str, Any], block: PlannedSearch) -> Iterator[str]:
    # None are known in a folder that is not sorted by concept.
    targets = sum(item.concept == block.concept for item in block.deals[0])
    learnt = content["about"].get("targets_per_page")
    if content["model"].get("one_target") and targets != 1:
        yield f"it picks one target a page and the pages have {targets or 'an unknown number'}"
    elif targets and learnt and max(targets / learnt, learnt / targets) > _TOLERATED_RATIO:
        yield f"it expects {learnt:.3g} targets a page and the pages have {targets}"


def _condition_misfits(classes: Sequence[str | float]) -> Iterator[str]:
    if set(map(class_key, classes)) != set(CONDITIONS):
        yield _other_conditions(classes, CONDITIONS)


def _other_conditions(classes: Sequence[str | float], conditions: Sequence[str]) -> str:
    answers = ", ".join(map(str, classes)) or "a number"
    return f"it answers {answers} and the conditions are {', '.join(conditions)}"


def _score_misfits(outcome: Mapping[str, Any], questions: int) -> Iterator[str]:
    values = [class_key(value) for value in outcome["classes"] or outcome["limits"]]
    scores = [value for value in values if isinstance(value, float)]
    if scores != values or not questions / _TOLERATED_RATIO <= max(scores) <= questions:
        yield (
            f"it answers from {values[0]} to {values[-1]} and the {questions} questions "
            f"score from 0 to {questions}"
        )
