"""How the scores of a label of pages grow with the days or pages that were fitted on."""

from collections.abc import Iterator

import polars as pl

from classify.evaluation.cases import Cases
from classify.evaluation.comparison import Tables, tag_columns
from classify.evaluation.folds import ranked
from experiment.report.document import Document, shown
from experiment.research import score_plots
from experiment.research.score_plots import title
from experiment.research.score_sections import CURVE
from experiment.research.score_tables import headline, method_names

_MOST_PRINTED = 8


def by_tested_day(tables: Tables, cases: Cases) -> Tables:
    """Le's Tables 6.2 and 6.7. Each participant's days are counted from 1."""
    if cases.kind == "images" or "training_days" not in tables.get("scores", pl.DataFrame()):
        return {}
    rows, ranks = [cases.entries[page].row for page in cases.scored], ranked(cases, "day")
    days = pl.DataFrame({name: [row[name] for row in rows] for name in ("participant", "page")})
    days = days.with_columns(day=ranks).with_columns(
        pl.col("day").rank("dense").over("participant")
    )
    truth, guess = pl.col("truth"), pl.col("prediction")
    score = {"accuracy": (truth == guess).mean()}
    if not cases.classes:
        score = {"spearman": pl.corr(truth, guess, method="spearman").fill_nan(None)}
    tested = tables["predictions"].drop_nulls("training_days")
    joined = tested.join(days, ["participant", "page"], maintain_order="left")
    groups = joined.group_by(*tag_columns(tables["scores"]), "day", maintain_order=True)
    people = pl.col("participant").n_unique()
    return {"days": groups.agg(participants=people, pages=pl.len(), **score)}


def add_sections(document: Document, tables: Tables) -> None:
    measure = headline(tables["scores"])
    for split, amount, methods in _curves(tables["scores"]):
        document.section(f"Split {split}, by {title(amount).lower()}")
        caption = f"{title(measure)} on all the later pages"
        document.figure(score_plots.growth(methods, amount, measure), f"{caption}.")
        if amount == "training_days":
            _add_days(document, tables["days"].filter(split=split))


def lines(scores: pl.DataFrame) -> list[str]:
    measure, text = headline(scores), []
    for split, amount, methods in _curves(scores):
        amounts = sorted({count for own in methods.values() for count in own[amount]})
        amounts = amounts[:: -(-len(amounts) // _MOST_PRINTED)]
        rows = {title(amount): list(map(str, amounts))}
        for name, own in methods.items():
            found = dict(own.select(amount, measure).iter_rows())
            rows[name] = [shown(found.get(count), ".3f") for count in amounts]
        text.append(f"split {split}: {title(measure)} on all the later pages")
        text += [
            f"  {name:<{max(map(len, rows))}}" + "".join(f"{cell:>8}" for cell in cells)
            for name, cells in rows.items()
        ]
    return text


def _curves(scores: pl.DataFrame) -> Iterator[tuple[str, str, dict[str, pl.DataFrame]]]:
    """Each split that has several amounts, with the methods that were tried on more than one."""
    for amount in sorted({"training_days", "training_pages"} & set(scores.columns)):
        for part in scores.drop_nulls(amount).partition_by("split", maintain_order=True):
            named = part.with_columns(method=pl.Series(method_names(part.drop(amount))))
            if part["split"][0] != CURVE:
                named = named.filter(pl.len().over("method") > 1)
            each = named.sort(amount, maintain_order=True).partition_by("method")
            if each:
                yield part["split"][0], amount, {own["method"][0]: own for own in each}


def _add_days(document: Document, days: pl.DataFrame) -> None:
    measure = days.columns[-1]
    names = method_names(days.drop("training_days", "day"))
    named = days.with_columns(Method=pl.Series(names)).sort("day", maintain_order=True)
    table = named.with_columns(day=pl.format("Day {}", "day")).pivot(
        "day", index=["training_days", "Method"], values=measure
    )
    table = table.sort("training_days", maintain_order=True)
    document.table(
        table.rename({"training_days": "Training days"}),
        f"{title(measure)} on each later day (as in Le's Tables 6.2 and 6.7)",
        dict.fromkeys(table.columns[2:], ".3f"),
    )
