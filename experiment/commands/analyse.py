"""`gazelab analyse`: the theses' statistics, as far as they apply to a study."""

from argparse import Namespace

from experiment.export.sources import Source
from experiment.report.results import refuse_earlier_results, results_folder, write_results
from experiment.research.analysis import ANALYSES, analyse
from experiment.research.analysis_study import read_material


def main(args: Namespace) -> None:
    refuse_earlier_results(args.out)
    notes: list[str] = []
    source = Source(args.study, args.include_simulated, notes.append)
    measures = [analysis.measure for analysis in ANALYSES]
    material = read_material(source, args.ratings, args.where, measures)
    document, tables = analyse(material, source.path.resolve().name, notes + source.damaged)
    for note in filter(None, [*notes, document.stamp, *material.factors.notes()]):
        print(note)
    with results_folder(source, args.out, "analysis") as out:
        write_results(out, document, tables)
    source.raise_if_damaged()
