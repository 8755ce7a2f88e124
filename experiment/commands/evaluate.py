"""`gazelab evaluate`: how well each model predicts a label, on pages that it was not fitted on."""

from argparse import Namespace
from collections.abc import Iterable

import polars as pl
from tqdm import tqdm

from classify.evaluation import image_plan
from classify.evaluation.cases import Cases
from classify.evaluation.choices import Choices
from classify.evaluation.pages import plan as page_plan
from classify.evaluation.workers import workers
from classify.page import IMAGE_LABEL
from classify.study.pages import Entry
from experiment.export.sources import Source
from experiment.privacy.making import Result
from experiment.report.results import documenting, simulation_warning, write_results
from experiment.research.evaluation import all_tables, evaluate, report, summary
from experiment.research.factors import Factors


def main(args: Namespace) -> None:
    with documenting("evaluation", args.study, args.out) as result:
        source = _evaluate(args, result)
    source.raise_if_damaged()


def _evaluate(args: Namespace, result: Result) -> Source:
    result.record.title = args.label.strip()
    notes: list[str] = []
    names = args.split, args.model, args.features, args.selection
    choices = Choices(*names, args.pca, args.thesis, args.trials or Choices.trials)
    with workers(args.jobs, args.cluster):
        source = result.read(args.include_simulated, notes.append)
        wanted = _for_images(args) and image_plan.needs_factors(choices)
        factors = Factors(source, args.ratings) if wanted else None
        cases = _read(factors.entries() if factors else source.entries(), choices, args)
        notes += factors.notes() if factors else []
        parts = evaluate(cases, choices, notes)
    for part in parts:
        if factors and "selection" in part.tables:
            origin = pl.when(selection="score").then(pl.lit(factors.origin))
            part.tables["selection"] = part.tables["selection"].with_columns(similarity=origin)
    simulated = [cases.entries[page].simulated for page in cases.scored]
    warning = (simulation_warning(simulated) + " Shuffled labels." * args.shuffle).strip()
    document = report(parts, source.path.resolve().name, warning, notes + source.damaged)
    write_results(result, document, all_tables(parts), [*notes, warning, summary(parts)])
    return source


def _for_images(args: Namespace) -> bool:
    return str(args.label).strip().lower() == IMAGE_LABEL


def _read(entries: Iterable[Entry], choices: Choices, args: Namespace) -> Cases:
    measure = image_plan.measure if _for_images(args) else page_plan.measurer(choices)
    pages = tqdm(entries, desc="Reading", unit="page", delay=1, disable=None, leave=False)
    cases = Cases.of(pages, args.label, measure, args.classes).only(args.where)
    return cases.shuffled() if args.shuffle else cases
