"""`gazelab annotate`: labels a whole collection of images, from gaze on some of them."""

from argparse import Namespace

from classify.models.files import load_model, starting_model
from experiment.report.results import documenting, simulation_warning, write_results
from experiment.research.annotation import annotate_study
from experiment.research.annotation_report import report, summary
from stimuli.embeddings import Embedding
from tracker import GazelabError


def main(args: Namespace) -> None:
    model = load_model(args.model or starting_model("target"))
    if model.label != "target":
        raise GazelabError(f"{args.model} predicts {model.label}; name a model of target.")
    notes: list[str] = []
    with documenting("annotation", args.study, args.out) as result:
        source = result.read(args.include_simulated, notes.append)
        embedding = Embedding(args.embedding) if args.embedding else None
        found, scores = annotate_study(source, model, args.images, embedding, notes.append)

        warning = simulation_warning((found.evidence["simulated"] == 1).to_list())
        content = f"; content by {args.embedding or 'colours and edges'}" * bool(found.collection)
        subtitle = f"{source.path.resolve().name}; gaze read by {model.name}{content}"
        document = report(found, scores, subtitle, warning, notes + source.damaged)
        tables = {"annotations": found.annotations, "evidence": found.evidence, "scores": scores}
        filled = {name: table for name, table in tables.items() if len(table)}
        write_results(result, document, filled, [*notes, warning, *summary(found, scores)])
    source.raise_if_damaged()
