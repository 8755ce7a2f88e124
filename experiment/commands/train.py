"""`gazelab train`: a lab's own model."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial

from classify.evaluation.choices import DEFAULT, known_names
from classify.evaluation.thesis_training import train_thesis
from classify.features.boisvert.sets import SETS
from classify.models.base import Model
from classify.models.files import dump_model
from classify.models.forest import train_forest
from classify.models.page_training import MODELS, train_page_model
from classify.models.target_training import train_targets
from classify.models.thesis.arms import CLASSIFIERS, SELECTIONS, Recipe
from classify.models.thesis.vectors import FEATURE_SETS
from classify.page import IMAGE_LABEL
from classify.scores import saved_scores
from classify.study.pages import Entry
from experiment.export.output import refuse_existing
from experiment.privacy.holdings import everyone
from experiment.privacy.making import Result
from experiment.research.factors import Factors
from tracker.errors import GazelabError


def main(args: Namespace) -> None:
    train = _trainer(args)
    refuse_existing(args.out)
    with Result("model", args.study, args.out.parent, args.out.name).made() as result:
        source = result.read(args.include_simulated)
        by_score = (args.selection or "").strip().lower() == "score"
        factors = Factors(source, args.ratings) if by_score else None
        model = train((factors or source).entries())
        if factors:
            model.about |= {"similarity": factors.origin}
            print(*factors.notes(), sep="\n")
        # A model is copied into sessions and exports, so it carries its fingerprints with it.
        model.about = {"holds": sorted(everyone(result.record.holds or {}))} | model.about
        (result.folder / args.out.name).write_bytes(dump_model(model))
    about = model.about
    print(f"Trained {model.name} on {about['pages']} pages.")
    for title, scores in about["quality"].items():
        print(f"On held-out {about['held_out']}, {title}: {saved_scores(scores)}")
    print(f"The model is in {args.out.resolve()}")
    source.raise_if_damaged()


def _trainer(args: Namespace) -> Callable[[Iterable[Entry]], Model]:
    label = args.label.strip()
    for_images = label.lower() == IMAGE_LABEL
    names = [DEFAULT, *(("boosted", *CLASSIFIERS) if for_images else (*MODELS, "forest"))]
    name = _one(args.model, names, f"model for {label}")
    if for_images and name in CLASSIFIERS:
        recipe = Recipe(name, _one(args.selection, SELECTIONS, "selection"), args.pca)
        features = _one(args.features or "average", FEATURE_SETS, "feature set")
        return partial(train_thesis, recipe=recipe, features=features)
    if name == "forest":
        if args.selection or args.pca:
            raise GazelabError("--selection and --pca do not apply to the model forest.")
        sets = known_names(args.features.split("+"), SETS, "feature set") if args.features else []
        return partial(train_forest, label=label, sets=sets, note=print)
    if args.features or args.selection or args.pca:
        raise GazelabError(f"--features, --selection and --pca do not apply to the model {name}.")
    if for_images:
        return train_targets
    return partial(train_page_model, label=label, name=None if name == DEFAULT else name)


def _one(given: str | None, known: Iterable[str], what: str) -> str:
    """The first that is known, if none is given."""
    names = known_names([given], known, what) if given else list(known)[:1]
    if len(names) > 1:
        raise GazelabError(f"Name one {what}, not '{given}'; gazelab evaluate compares several.")
    return names[0]
