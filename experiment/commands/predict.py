"""`gazelab predict`: the `labels` table of a recorded study."""

from argparse import Namespace
from functools import cache
from pathlib import Path

from classify.models.base import Model, WithdrawnModel
from classify.models.files import load_model
from classify.online import Labeller
from classify.predict import Predictions, predict
from classify.study.pages import Entry
from experiment.export.output import refuse_existing
from experiment.export.sources import Source
from experiment.export.table_files import NOT_ASCII, holds
from experiment.privacy.making import Result
from tracker import GazelabError


def main(args: Namespace) -> None:
    refuse_existing(args.out)
    given = None if args.model == "session" else load_model(Path(args.model))
    with Result("labels", args.study, args.out.parent, args.out.name).made() as result:
        source = result.read(args.include_simulated)
        labels, scores = _predict(source, given, args)
        marked = holds(labels.lazy(), NOT_ASCII)
        labels.write_csv(result.folder / args.out.name, include_bom=marked)
    note = "Simulated gaze, " if labels["simulated"].sum() else ""
    for title, score in scores.items():
        print(f"{note}{title}: {score}")
    print(f"Wrote {len(labels)} labels to {args.out.resolve()}")
    source.raise_if_damaged()


def _predict(source: Source, given: Model | None, args: Namespace) -> Predictions:
    load = cache(load_model)
    withdrawn: set[object] = set()
    with_gaze = 0
    labellers: dict[object, Labeller] = {}

    def labeller_for(entry: Entry) -> Labeller:
        nonlocal with_gaze
        with_gaze += entry.page.has_gaze
        key = entry.participant, entry.simulated if given else entry.row.get("session")
        if key not in labellers:
            if given:
                labellers[key] = Labeller([given], use_truth=not args.ignore_truth)
            elif start := source.starting_point(entry.row):
                models = [load(path) for path in start.models]
                withdrawn.update(key for model in models if isinstance(model, WithdrawnModel))
                use_truth = start.use_truth and not args.ignore_truth
                labellers[key] = Labeller(models, start.memories, use_truth)
            else:
                labellers[key] = Labeller([])
        return labellers[key]

    made = predict(source.entries(), labeller_for, replay=given is None)
    if withdrawn:
        print(
            f"{len(withdrawn)} session(s) ran with a model that was removed when someone withdrew, "
            "so its labels cannot be made again; export gives those that were stored."
        )
    if made.labels.is_empty():
        source.raise_if_damaged()
        lacks = "a model of its own; name a model file"
        if given:
            lacks = f"{'images' if given.label == 'target' else 'words'} in an aois table"
        raise GazelabError(f"No page of {args.study} has {lacks if with_gaze else 'any gaze'}.")
    return made
