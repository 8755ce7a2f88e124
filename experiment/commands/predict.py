"""`gazelab predict`: the `labels` table of a recorded study."""

from argparse import Namespace
from functools import cache
from pathlib import Path

from classify.models.files import load_model
from classify.online import Labeller
from classify.predict import predict
from classify.study.pages import Entry
from experiment.export.output import refuse_existing, staging
from experiment.export.sources import Source
from experiment.export.table_files import NOT_ASCII, holds
from tracker import GazelabError


def main(args: Namespace) -> None:
    refuse_existing(args.out)
    load = cache(load_model)
    given = None if args.model == "session" else load(Path(args.model))
    source = Source(args.study, args.include_simulated, print)
    labellers: dict[object, Labeller] = {}

    def labeller_for(entry: Entry) -> Labeller:
        key = entry.participant, entry.simulated if given else entry.row.get("session")
        if key not in labellers:
            if given:
                labellers[key] = Labeller([given], use_truth=not args.ignore_truth)
            elif start := source.starting_point(entry.row):
                models = [load(path) for path in start.models]
                use_truth = start.use_truth and not args.ignore_truth
                labellers[key] = Labeller(models, start.memories, use_truth)
            else:
                labellers[key] = Labeller([])
        return labellers[key]

    labels, scores = predict(source.entries(), labeller_for)
    if labels.is_empty():
        source.raise_if_damaged()
        lacks = "a model of its own; name a model file"
        if given:
            lacks = f"{'images' if given.label == 'target' else 'words'} in an aois table"
        raise GazelabError(f"No page of {args.study} has {lacks}.")
    with staging(args.out.parent) as folder:
        labels.write_csv(folder / args.out.name, include_bom=holds(labels.lazy(), NOT_ASCII))
    note = "Simulated gaze, " if labels["simulated"].sum() else ""
    for title, result in scores.items():
        print(f"{note}{title}: {result}")
    print(f"Wrote {len(labels)} labels to {args.out.resolve()}")
    source.raise_if_damaged()
