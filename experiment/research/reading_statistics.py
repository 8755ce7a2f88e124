"""Condition, comprehension and eye movements: the statistics of Le's sections 5.4 and 6.4."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from classify.evaluation.comparison import Tables
from classify.evaluation.pages.le.columns import le_columns
from classify.features.le import le_features
from classify.models.columns import read_value
from classify.page import Floats, Page
from classify.statistics.groups import ALPHA
from classify.study.pages import Entry
from experiment.report.document import Document
from experiment.research import le_plots, reading_tables
from experiment.research.analysis_study import Material
from experiment.research.reading_tables import FEWEST_IN_A_CONDITION, Column
from tracker import GazelabError

NEEDS = "timed pages of text with two conditions, comprehension scores or three days"
_TOP = 20
_MOST_PEOPLE = 30
_HEADERS = {
    "p": "p",
    "p_bonferroni": "p, Bonferroni",
    "shapiro_p": "Shapiro-Wilk p",
    "bartlett_p": "Bartlett p",
}
_FORMATS = dict.fromkeys(_HEADERS.values(), ".2g") | dict.fromkeys(
    ("Pairs differing", "Stable"), ".0%"
)


def measure(page: Page) -> None:
    if _is_text(page) and page.samples is not None:
        le_features(page)


def applies(material: Material) -> bool:
    entries = _entries(material)
    conditions, days = (len(_column(entries, name).names) for name in ("condition", "day"))
    return conditions > 1 or days >= reading_tables.FEWEST_DAYS or bool(_scores(entries))


def add(document: Document, material: Material) -> Tables:
    entries = _entries(material)
    conditions, days = _column(entries, "condition"), _column(entries, "day")
    names, codes = np.unique([entry.participant for entry in entries], return_inverse=True)
    people, scores, features = Column(names.tolist(), codes), _scores(entries), _features(entries)
    document.section("Reading")
    document.paragraph(
        "A difference is tested by ANOVA where Shapiro and Wilk's test finds every group normal "
        "and Bartlett's finds their variances equal, and otherwise by ranks. As in Le's thesis, "
        "tests of everybody together count one person's pages as independent, so their p is too "
        f"low. Participants are also tested alone, given {FEWEST_IN_A_CONDITION} pages in each of "
        "two conditions."
    )
    tables: Tables = {}
    if len(conditions.names) > 1:
        tables |= _add_scores(document, entries, scores, people, conditions)
        tables |= _add_features(document, features, people, conditions)
    if scores:
        name, score = next(iter(scores.items()))
        found = reading_tables.feature_correlations(features, score, people)
        tables["comprehension_correlations"] = _add_correlations(document, found, name)
    if len(scores) > 1:
        by = {"participant": people, "day": days}
        tested, self_rated = scores.values()
        found = reading_tables.score_correlations(tested, self_rated, by)
        document.section("Tested and self-rated comprehension")
        _show(document, found, f"Spearman's rho of {' with '.join(scores)} (as in Table 6.6)")
        tables["score_correlations"] = found
    stable = reading_tables.stability(features, people, days, conditions)
    tables["stability"] = _add_stability(document, stable)
    return {name: table for name, table in tables.items() if len(table)}


def _is_text(page: Page) -> bool:
    """Or has no AOIs that say otherwise."""
    return (bool(page.words) or not len(page.aois)) and page.duration_ms > 0


def _entries(material: Material) -> list[Entry]:
    return [entry for entry in material.entries if _is_text(entry.page)]


def _column(entries: Sequence[Entry], name: str) -> Column:
    values = [read_value(entry.row, name) for entry in entries]
    found = sorted(set(values) - {None}, key=lambda value: (isinstance(value, str), value))
    codes = {value: code for code, value in enumerate(found)}
    names = [str(value).removesuffix(".0") for value in found]
    return Column(names, np.array([codes.get(value, -1) for value in values], np.intp))


def _numbers(entries: Sequence[Entry], name: str) -> Floats:
    values = [read_value(entry.row, name) for entry in entries]
    if text := next((value for value in values if isinstance(value, str)), None):
        raise GazelabError(f"The pages column {name} holds '{text}'; write a number, or nothing.")
    return np.array(values, float)


def _scores(entries: Sequence[Entry]) -> dict[str, Floats]:
    """The tested score under either of its names, and then the self-rated one."""
    every = {name: _numbers(entries, name) for name in ("comprehension", "c_score", "se_score")}
    varied = {name: v for name, v in every.items() if len(np.unique(v[np.isfinite(v)])) > 1}
    if "c_score" in varied:
        varied.pop("comprehension", None)
    return varied


def _features(entries: Sequence[Entry]) -> dict[str, Floats]:
    if isinstance(columns := le_columns([entry.page for entry in entries]), str):
        return {}
    every = np.arange(len(entries))
    names, rows, _ = columns.rows(every, every[:0])
    return dict(zip(names, rows.T, strict=True))


def _show(document: Document, table: pl.DataFrame, caption: str, folded: bool = False) -> None:
    headers = {n: _HEADERS.get(n) or n.replace("_", " ").capitalize() for n in table.columns}
    document.table(table.rename(headers), caption, _FORMATS, folded=folded)


def _together_and_alone(table: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    together = pl.col("participant").is_null()
    return table.filter(together).drop("participant"), table.filter(~together)


def _add_scores(
    document: Document,
    entries: Sequence[Entry],
    scores: Mapping[str, Floats],
    people: Column,
    conditions: Column,
) -> Tables:
    document.section("Comprehension and time by condition" if scores else "Time by condition")
    measures = {**scores, "time_s": np.array([entry.page.duration_ms / 1000 for entry in entries])}
    for name, values in measures.items():
        if split := conditions.split(values, np.arange(len(values))):
            document.figure(le_plots.boxes(split, name), f"{name}; triangles are the means.")
    tests, pairs = reading_tables.by_condition(measures, people, conditions, "Dunn")
    for table, caption in ((tests, "Differences between conditions"), (pairs, "Pairs (Table 5.4)")):
        if len(table):
            together, alone = _together_and_alone(table)
            _show(document, together, caption)
            _show(document, alone, "The same for each participant", folded=True)
    return {"condition_tests": tests, "condition_pairs": pairs}


def _add_features(
    document: Document, features: Mapping[str, Floats], people: Column, conditions: Column
) -> Tables:
    tests, pairs = reading_tables.by_condition(features, people, conditions, "Conover")
    if not len(tests):
        return {}
    document.section("Features by condition")
    together, alone = _together_and_alone(tests.rename({"measure": "feature"}))
    document.paragraph(
        f"Of {len(together)} features, {(together['p'] < ALPHA).sum()} differ between conditions "
        f"at p < {ALPHA}, and {(together['p_bonferroni'] < ALPHA).sum()} after Bonferroni's "
        "correction for their number."
    )
    top = together.sort("p", -pl.col("statistic"))[:_TOP]
    for name in top["feature"][:3]:
        split = conditions.split(features[name], np.arange(len(people.codes)))
        document.figure(le_plots.boxes(split, name), name)
    _show(document, top, "The features that differ most, over everybody")
    if len(alone):
        share, count = pl.col("pairs_differing"), alone["participant"].n_unique()
        each = alone.group_by("feature").agg(share.sum() / count, participants=(share > 0).sum())
        _show(
            document,
            each.sort(-share, "feature")[:_TOP],
            "The mean share of pairs of conditions that differ within a participant, and how many "
            f"of the {count} have any (as in Table 5.5)",
        )
    return {"feature_tests": tests, "feature_pairs": pairs}


def _add_correlations(document: Document, table: pl.DataFrame, score: str) -> pl.DataFrame:
    if not len(table):
        return table
    document.section(f"Features and {score}")
    together, alone = _together_and_alone(table.sort(-pl.col("rho").abs(), maintain_order=True))
    _show(document, together[:_TOP], "The strongest of Spearman's correlations, over everybody")
    if len(alone):
        tens = alone.group_by("participant").head(10).group_by("feature")
        counts = tens.agg(pl.len(), pl.col("rho").abs().max())
        common = counts.sort("len", "rho", "feature", descending=True).drop("rho")[:_TOP]
        people, names = sorted(set(alone["participant"]))[:_MOST_PEOPLE], common["feature"]
        rho = {(who, name): r for who, name, r in alone["participant", "feature", "rho"].rows()}
        cells = np.array([[rho.get((who, name), np.nan) for who in people] for name in names])
        document.figure(
            le_plots.correlation_map(cells, [f"{n} ({c})" for n, c in common.rows()], people),
            "The features most often among a participant's ten strongest, with the number of "
            "such participants (as in Figure 5.10).",
        )
    return table


def _add_stability(document: Document, table: pl.DataFrame) -> pl.DataFrame:
    if not len(table):
        return table
    document.section("Stability across days")
    document.paragraph(
        "A feature counts as stable if a participant's days do not differ in it, after "
        "Bonferroni's correction for the number of features. That is no proof of equality: with "
        "few pages a day, nearly all are stable."
    )
    people = table.group_by("participant", maintain_order=True).agg(
        pl.max("pages"), features=pl.len(), stable=pl.mean("stable")
    )
    _show(document, people, "The share of stable features (as in Table 6.9)")
    counts = table.group_by("feature", maintain_order=True).agg(participants=pl.sum("stable"))
    lists = counts.group_by("participants").agg(features=pl.col("feature").str.join(", "))
    lists = lists.sort("participants", descending=True)
    _show(
        document, lists, "Features, by the number of people they are stable for (Table 6.10)", True
    )
    return table
