"""`gazelab analyse`: the theses' statistics, as far as they apply to a study."""

from argparse import Namespace

from experiment.report.results import documenting, write_results
from experiment.research.analysis import ANALYSES, analyse
from experiment.research.analysis_study import read_material


def main(args: Namespace) -> None:
    notes: list[str] = []
    with documenting("analysis", args.study, args.out) as result:
        source = result.read(args.include_simulated, notes.append)
        measures = [analysis.measure for analysis in ANALYSES]
        material = read_material(source, args.ratings, args.where, measures)
        document, tables = analyse(material, source.path.resolve().name, notes + source.damaged)
        write_results(result, document, tables, [*notes, document.stamp, *material.factors.notes()])
    source.raise_if_damaged()
