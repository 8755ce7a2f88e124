"""`gazelab train`: a lab's own model."""

from argparse import Namespace

from classify.models.files import dump_model
from classify.models.target_training import train_targets
from classify.scores import Scores
from experiment.export.output import refuse_existing, staging
from experiment.export.sources import Source
from tracker.errors import GazelabError, suggest

_TRAINERS = {"target": {"boosted": train_targets}}


def main(args: Namespace) -> None:
    label = args.label.strip().lower()
    if label not in _TRAINERS:
        raise GazelabError(f"No model predicts '{args.label}'; {suggest(label, _TRAINERS)}")
    trainers = _TRAINERS[label]
    name = (args.model or next(iter(trainers))).lower()
    if name not in trainers:
        raise GazelabError(
            f"There is no model '{args.model}' for {label}; {suggest(name, trainers)}"
        )
    refuse_existing(args.out)
    source = Source(args.study, args.include_simulated, print)
    model = trainers[name](source.entries())
    with staging(args.out.parent) as folder:
        (folder / args.out.name).write_bytes(dump_model(model))
    about = model.about
    print(f"Trained {model.name} on {about['pages']} pages.")
    for title, scores in about["quality"].items():
        print(f"On held-out {about['held_out']}, {title}: {Scores(**scores)}")
    print(f"The model is in {args.out.resolve()}")
    source.raise_if_damaged()
