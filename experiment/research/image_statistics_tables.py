"""The numbers of Hajimirza's chapter 5: each gaze feature against each factor."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from classify.features.thesis import image_features, visit_features
from classify.features.visits import find_visits
from classify.models.thesis.vectors import NAMES, Vector
from classify.page import Floats, Ints
from classify.statistics.anova import holm, two_way
from classify.statistics.correlation import correlations, correlations_by_group
from classify.study.pages import Entry

Tables = dict[str, pl.DataFrame]
TARGET, SALIENCY = "target", "saliency"
RATED_SPLIT = 2.5
"""The thesis's: between the grades "low" and "similar"."""
_EFFECTS = ("participant", "factor", "interaction")


class Observed(NamedTuple):
    """One scenario's rows of one feature vector: an image each, or a visit each."""

    vector: Vector
    values: Floats
    factors: Floats
    """Target, saliency and the two similarities."""
    person: Ints


def factor_names(origin: str) -> list[str]:
    return [
        TARGET,
        SALIENCY,
        *(f"{x} similarity ({origin})" for x in ("main-concept", "background")),
    ]


def tables_of(scenarios: Mapping[str, Sequence[Entry]], origin: str) -> Tables:
    """A factor that is unknown throughout a scenario has no rows."""
    names = factor_names(origin)
    pieces: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
    for scenario, entries in scenarios.items():
        people = sorted({entry.participant for entry in entries})
        for vector in NAMES:
            observed = _observed(entries, vector, people)
            known = {
                at: n for at, n in enumerate(names) if np.isfinite(observed.factors[:, at]).any()
            }
            made = {"dependence": _dependence(observed)}
            if known:
                made["anova"] = pl.DataFrame(list(_anova(observed, known, origin == "rated")))
                made["participant_correlations"] = _correlations(observed, known, people)
            for name, table in made.items():
                keys = {"scenario": pl.lit(scenario), "features": pl.lit(vector)}
                pieces[name].append(table.with_columns(**keys).select(*keys, *table.columns))
    tables = {name: pl.concat(some).fill_nan(None) for name, some in pieces.items()}
    adjusted = pl.col("p").map_batches(lambda p: pl.Series(holm(p.to_numpy())), pl.Float64)
    tables["anova"] = tables["anova"].with_columns(
        p_holm=adjusted.over("scenario", "factor", "effect").fill_nan(None)
    )
    r = pl.col("r")
    tables["correlations"] = (
        tables["participant_correlations"]
        .group_by("scenario", "features", "feature", "factor", maintain_order=True)
        .agg(mean=r.mean(), sd=r.std(), participants=r.count())
    )
    tables["selection_scores"] = _selection_scores(tables["correlations"], origin)
    tables["image_factors"] = _image_factors(scenarios, names)
    return {name: table for name, table in tables.items() if len(table)}


def target_strengths(tables: Tables) -> pl.DataFrame:
    """Each participant's mean correlation with the target, by scenario and vector.

    Each feature takes the sign of the scenario's mean. Absolute values would favour a scenario
    with few pages, by their noise.
    """
    r = pl.col("r")
    return (
        tables["participant_correlations"]
        .filter(r.is_not_null(), factor=TARGET)
        .with_columns(r=r * r.mean().over("scenario", "feature").sign())
        .group_by("scenario", "participant", maintain_order=True)
        .agg(**{v: r.filter(pl.col("features") == v).mean() for v in NAMES}, both=r.mean())
    )


def page_factors(entry: Entry, vector: Vector) -> Floats:
    target = entry.truth[TARGET]
    if vector == "scanpath":
        target = target[find_visits(entry.page).aoi]
    others = entry.factors[vector] if entry.factors else np.full((len(target), 3), np.nan)
    return np.column_stack([target, others])


def _observed(entries: Sequence[Entry], vector: Vector, people: Sequence[str]) -> Observed:
    features = image_features if vector == "aoi" else visit_features
    values = [features(entry.page, find_visits(entry.page)) for entry in entries]
    codes = {name: code for code, name in enumerate(people)}
    return Observed(
        vector,
        np.concatenate(values),
        np.concatenate([page_factors(entry, vector) for entry in entries]),
        np.repeat([codes[entry.participant] for entry in entries], list(map(len, values))),
    )


def _anova(observed: Observed, factors: Mapping[int, str], rated: bool) -> Iterator[dict[str, Any]]:
    for column, factor in factors.items():
        known = np.isfinite(observed.factors[:, column])
        levels, person = observed.factors[known, column], observed.person[known]
        split = float(np.median(levels))
        if factor == TARGET:
            split = 0.5
        elif rated and factor != SALIENCY and observed.vector == "scanpath":
            split = RATED_SPLIT
        above = (levels > split).astype(np.intp)
        for feature, values in zip(NAMES[observed.vector], observed.values[known].T, strict=True):
            result = two_way(values, person, above)
            for name, effect in zip(_EFFECTS, result[:3], strict=True):
                keys = {"feature": feature, "factor": factor, "effect": name}
                yield keys | {"split_at": split, "rows": result.rows} | effect._asdict()


def _correlations(
    observed: Observed, factors: Mapping[int, str], people: Sequence[str]
) -> pl.DataFrame:
    known = observed.factors[:, list(factors)]
    found = correlations_by_group(observed.values, known, observed.person, len(people))
    return _long(found, participant=people, feature=NAMES[observed.vector], factor=factors.values())


def _dependence(observed: Observed) -> pl.DataFrame:
    names = NAMES[observed.vector]
    return _long(correlations(observed.values, observed.values), feature=names, other=names)


def _long(found: Floats, **axes: Any) -> pl.DataFrame:
    places = np.indices(found.shape).reshape(found.ndim, -1)
    keys = [
        pl.Series(name, list(labels)).gather(at)
        for (name, labels), at in zip(axes.items(), places, strict=True)
    ]
    return pl.DataFrame([*keys, pl.Series("r", found.ravel())])


def _selection_scores(means: pl.DataFrame, origin: str) -> pl.DataFrame:
    size, is_target = pl.col("mean").abs(), pl.col("factor") == TARGET
    return (
        means.group_by("scenario", "features", "feature", maintain_order=True)
        .agg(target=size.filter(is_target).max(), distractions=size.filter(~is_target).sum())
        .filter(pl.col("target").is_not_null(), pl.col("distractions") > 0)
        .with_columns(score=pl.col("target") / pl.col("distractions"), similarity=pl.lit(origin))
    )


def _image_factors(scenarios: Mapping[str, Sequence[Entry]], names: list[str]) -> pl.DataFrame:
    pages = [(name, entry) for name, own in scenarios.items() for entry in own if entry.factors]
    if not pages:
        return pl.DataFrame()
    keys = [(name, e.participant, e.row["page"], aoi) for name, e in pages for aoi in e.page.aois]
    values = np.concatenate([page_factors(entry, "aoi") for _, entry in pages])
    table = pl.DataFrame(keys, ["scenario", "participant", "page", "aoi"], orient="row")
    table = table.hstack(pl.DataFrame(values, names, orient="row").fill_nan(None))
    return table.with_columns(pl.col(TARGET).cast(pl.Int8))
