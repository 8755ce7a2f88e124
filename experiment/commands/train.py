"""`gazelab train`: a lab's own model."""

from argparse import Namespace

from classify.models.files import dump_model
from classify.models.page_training import MODELS, train_page_model
from classify.models.target_training import train_targets
from classify.scores import saved_scores
from classify.study.pages import Entry
from experiment.export.output import refuse_existing, staging
from experiment.export.sources import Source
from tracker.errors import GazelabError, suggest

_TARGET_MODELS = ("boosted",)


def main(args: Namespace) -> None:
    label = args.label.strip()
    for_images = label.lower() == "target"
    names = _TARGET_MODELS if for_images else MODELS
    name = (args.model or names[0]).strip().lower()
    if name not in names:
        raise GazelabError(f"There is no model '{args.model}' for {label}; {suggest(name, names)}")
    refuse_existing(args.out)
    source = Source(args.study, args.include_simulated, print)
    uids: set[str] = set()

    def noting(entry: Entry) -> Entry:
        uids.add(entry.row.get("session_uid") or "")
        return entry

    entries = map(noting, source.entries())
    model = train_targets(entries) if for_images else train_page_model(entries, label, name)
    model.about = {"session_uids": sorted(uids - {""})} | model.about
    with staging(args.out.parent) as folder:
        (folder / args.out.name).write_bytes(dump_model(model))
    about = model.about
    print(f"Trained {model.name} on {about['pages']} pages.")
    for title, scores in about["quality"].items():
        print(f"On held-out {about['held_out']}, {title}: {saved_scores(scores)}")
    print(f"The model is in {args.out.resolve()}")
    source.raise_if_damaged()
