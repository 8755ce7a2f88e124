"""`gazelab annotate`: labels a whole collection of images, from gaze on some of them."""

from argparse import Namespace

from classify.models.files import load_model, starting_model
from experiment.export.sources import Source
from experiment.report.results import (
    refuse_earlier_results,
    results_folder,
    simulation_warning,
    write_results,
)
from experiment.research.annotation import annotate_study
from experiment.research.annotation_report import report, summary
from stimuli.embeddings import Embedding
from tracker import GazelabError


def main(args: Namespace) -> None:
    refuse_earlier_results(args.out)
    model = load_model(args.model or starting_model("target"))
    if model.label != "target":
        raise GazelabError(f"{args.model} predicts {model.label}; name a model of target.")
    notes: list[str] = []
    source = Source(args.study, args.include_simulated, notes.append)
    embedding = Embedding(args.embedding) if args.embedding else None
    result, scores = annotate_study(source, model, args.images, embedding, notes.append)

    warning = simulation_warning((result.evidence["simulated"] == 1).to_list())
    print("\n".join(filter(None, [*notes, warning, *summary(result, scores)])))
    content = f"; content by {args.embedding or 'colours and edges'}" * bool(result.collection)
    subtitle = f"{source.path.resolve().name}; gaze read by {model.name}{content}"
    document = report(result, scores, subtitle, warning, notes + source.damaged)
    tables = {"annotations": result.annotations, "evidence": result.evidence, "scores": scores}
    with results_folder(source, args.out, "annotation") as out:
        write_results(out, document, {name: table for name, table in tables.items() if len(table)})
    source.raise_if_damaged()
