"""How a study's ratings go together, as in Boisvert's chapter 4."""

import numpy as np
import polars as pl

from classify.page import Floats, Ints, Page
from classify.ratings import rating_columns, rating_components, standardised
from classify.statistics.correlation import correlations
from classify.statistics.jade import VARIANCE_KEPT
from experiment.report.document import Document
from experiment.research import rating_plots
from experiment.research.analysis_study import Material, key_of

NEEDS = "two columns of ratings in the pages table"
_READING_SCORES = ("comprehension", "se_score")
_MOST_MAPPED = 3000
_PERPLEXITY = 30
_MOST_CLUSTERS = 8


def measure(page: Page) -> None:
    """Gaze plays no part."""


def applies(material: Material) -> bool:
    return len(_ratings(material)) > 1


def _ratings(material: Material) -> dict[str, Floats]:
    """A reading study's scores have their own analysis."""
    found = rating_columns([entry.row for entry in material.entries])
    return {name: values for name, values in found.items() if name not in _READING_SCORES}


def add(document: Document, material: Material) -> dict[str, pl.DataFrame]:
    ratings = _ratings(material)
    names, table = list(ratings), np.column_stack(list(ratings.values()))
    related = correlations(table, table)
    document.section("Ratings")
    document.figure(rating_plots.distributions(ratings), "Their values (as in Figure 4.3).")
    caption = "Pearson correlations over all pages (as in Figure 4.10)."
    document.figure(rating_plots.matrix(related, names, names), caption)
    tables = {"rating_correlations": _table({"rating": names}, related, names)}
    if not (found := rating_components(ratings)):
        document.paragraph("Too few pages have every rating for JADE and t-SNE.", "warn")
        return tables
    whole, (sources, weights) = found
    components = [f"JADE {number + 1}" for number in range(len(weights))]
    document.figure(
        rating_plots.matrix(weights, components, names),
        "The correlation of each independent component with each rating (as in Figure 4.9). "
        f"Together they hold at least {VARIANCE_KEPT:.0%} of the standardised ratings' variance.",
    )
    people, pages = zip(
        *(key_of(material.entries[at]) for at in np.flatnonzero(whole)), strict=True
    )
    keys = {"participant": list(people), "page": list(pages)}
    tables["jade_weights"] = _table({"component": components}, weights, names)
    tables["jade_components"] = _table(keys, sources, components)
    return tables | _add_map(document, pl.DataFrame(keys), table[whole], names)


def _add_map(
    document: Document, keys: pl.DataFrame, table: Floats, names: list[str]
) -> dict[str, pl.DataFrame]:
    chosen = np.sort(np.random.default_rng(0).permutation(len(table))[:_MOST_MAPPED])
    which = f"{len(chosen):,} pages" + " drawn at random" * (len(chosen) < len(table))
    table = table[chosen]
    if not (found := tsne_map(standardised(table))):
        document.paragraph("The ratings take too few different values for a t-SNE map.", "warn")
        return {}
    points, cluster = found
    document.heading("t-SNE map")
    document.figure(
        rating_plots.clusters(points, cluster),
        f"{which}, placed by their ratings (as in Figure 4.11). The clusters are k-means on the "
        "map; distances between them mean little.",
    )
    document.figure(
        rating_plots.coloured(points, dict(zip(names, table.T, strict=True))),
        "The same map, coloured by each rating (as in Figure 4.12).",
    )
    numbers, sizes = np.unique(cluster, return_counts=True)
    means = np.array([table[cluster == number].mean(axis=0) for number in numbers])
    summary = _table({"cluster": numbers.tolist(), "cluster_pages": sizes.tolist()}, means, names)
    document.table(summary.rename({"cluster_pages": "pages in it"}), "Mean ratings of each cluster")
    placed = keys[chosen].with_columns(x=points[:, 0], y=points[:, 1], cluster=cluster)
    return {"tsne": placed, "tsne_clusters": summary}


def tsne_map(table: Floats) -> tuple[Floats, Ints] | None:
    """Each row's place and its cluster, from 1, of as many as have the best silhouette.

    Equal rows are placed once: t-SNE would make an island of each set of them.
    """
    from sklearn.cluster import KMeans
    from sklearn.manifold import TSNE
    from sklearn.metrics import silhouette_score

    distinct, row = np.unique(table, axis=0, return_inverse=True)
    if len(distinct) <= _MOST_CLUSTERS:
        return None
    perplexity = min(_PERPLEXITY, (len(distinct) - 1) / 3)
    points = TSNE(perplexity=perplexity, random_state=0, n_jobs=1).fit_transform(distinct)
    tried = (
        KMeans(count, n_init=4, random_state=0).fit_predict(points)
        for count in range(2, _MOST_CLUSTERS + 1)
    )
    best = max(tried, key=lambda cluster: silhouette_score(points, cluster))
    return points[row].astype(float), best[row] + 1


def _table(keys: dict[str, list[str]], values: Floats, names: list[str]) -> pl.DataFrame:
    """A rating that has a key's name, such as `rating`, keeps it, and the key gives way."""
    first = {key + "_" * (key in names): own for key, own in keys.items()}
    return pl.DataFrame(first | dict(zip(names, values.T, strict=True))).fill_nan(None)
