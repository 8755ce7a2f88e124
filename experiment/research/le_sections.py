"""The tables and figures of Le's sections 5.4 and 6.4, in an evaluation's report."""

import polars as pl

from classify.evaluation.comparison import Tables, tag_columns
from experiment.report.document import Document
from experiment.research import le_plots
from experiment.research.score_plots import title
from experiment.research.score_tables import headline, method_names

_VARIANTS = ("selection", "tuning", "condition")
_SHOWN_FEATURES = 15
_MOST_PEOPLE = 20


def add_sections(document: Document, tables: Tables) -> None:
    if "shap" not in tables:
        return
    scores = _scores(tables)
    document.section("Le's comparisons")
    document.paragraph(
        "le has the histogram features and le-stats has not. le-norm has counts and durations only "
        "as shares of the page's time. Where people's own pages are fitted on, the figure is the "
        "mean of their scores, as in the thesis. A split by days is at its most training days."
    )
    plain = scores.filter(pl.col(name).is_null() for name in _VARIANTS)
    _add_table(document, plain, "of each model (as in Tables 5.6 and 5.9)")
    _add_people(document, tables["participants"], plain)
    for variant, caption in (
        ("selection", "with and without recursive feature elimination (Tables 5.8 and 5.11)"),
        ("tuning", "with and without tuning (Table 6.5)"),
        ("condition", "with no, the predicted and the true condition (Tables 5.12 and 6.8)"),
    ):
        varied = scores.filter(pl.col(variant).is_not_null())
        beside = plain.join(varied, ["split", "model", "features"], "semi")
        _add_table(document, pl.concat([beside, varied]), caption)
    _add_elimination(document, tables)
    _add_tuning(document, tables)
    _add_shap(document, tables)


def _with_variants(table: pl.DataFrame) -> pl.DataFrame:
    absent = [name for name in _VARIANTS if name not in table.columns]
    return table.select(*(pl.lit(None, pl.String).alias(name) for name in absent), pl.all())


def _scores(tables: Tables) -> pl.DataFrame:
    """Of Le's features, with the figure to show as `score`."""
    scores, measure = tables["scores"], headline(tables["scores"])
    tags = tag_columns(scores)
    means = tables["participants"].group_by(tags).agg(mean=pl.col(measure).mean())
    scores = scores.join(means, tags, nulls_equal=True, maintain_order="left")
    own = pl.col("split").is_in(["subject-dependent", "own-days"])
    scores = scores.with_columns(score=pl.when(own).then("mean").otherwise(measure))
    for amount in {"training_days", "training_pages"} & set(tags):
        scores = scores.filter(pl.col(amount).eq_missing(pl.col(amount).max().over("split")))
    return _with_variants(scores.filter(pl.col("features").str.contains("^le(-|$)")))


def _named(scores: pl.DataFrame) -> pl.DataFrame:
    names = method_names(scores.drop("training_days", "training_pages", strict=False))
    return scores.with_columns(Method=pl.Series(names, dtype=pl.String))


def _add_table(document: Document, scores: pl.DataFrame, caption: str) -> None:
    if len(scores):
        table = _named(scores).pivot("split", index="Method", values="score").sort("Method")
        formats = dict.fromkeys(table.columns, ".3f")
        document.table(table, f"{title(headline(scores))} {caption}", formats)


def _add_people(document: Document, participants: pl.DataFrame, plain: pl.DataFrame) -> None:
    tags, measure = tag_columns(plain), headline(plain)
    rows = _with_variants(participants).join(
        _named(plain).select(*tags, "Method"), tags, nulls_equal=True, maintain_order="right"
    )
    rows = rows.filter(pl.col("split").is_in(["subject-dependent", "participant", "own-days"]))
    if 0 < rows["participant"].n_unique() <= _MOST_PEOPLE:
        table = rows.select("split", "Method", "participant", measure).with_columns(
            participant=pl.format("{} ", "participant")  # never the name of another column
        )
        table = table.pivot("participant", values=measure).rename({"split": "Split"})
        document.table(table, "The same for each participant (and Table 6.3)", folded=True)


def _add_elimination(document: Document, tables: Tables) -> None:
    if "elimination" not in tables:
        return
    document.section("Feature elimination")
    document.figure(
        le_plots.elimination(tables["elimination"], headline(tables["scores"])),
        "The score of inner folds of the training pages, as features are dropped (Figure 5.8).",
    )
    folds = tables["elimination"].filter(step=0).group_by("split").len("folds")
    kept = tables["selection"].filter(selection="rfe").group_by("split", "feature").len("kept_in")
    shares = kept.join(folds, "split").with_columns(share=pl.col("kept_in") / pl.col("folds"))
    table = shares.sort("split").pivot("split", index="feature", values="share")
    splits = table.columns[1:]
    table = table.fill_null(0).sort(-pl.sum_horizontal(splits), "feature")[:_SHOWN_FEATURES]
    caption = "The features kept most often, with the share of folds"
    document.table(table.rename({"feature": "Feature"}), caption, dict.fromkeys(splits, ".0%"))


def _add_tuning(document: Document, tables: Tables) -> None:
    document.section("Tuning")
    if "hyperparameters" not in tables:
        return
    found = _with_variants(tables["hyperparameters"]).filter(pl.col("condition").is_null())
    for part in found.partition_by("split", maintain_order=True):
        each = part.group_by("parameter").agg(pl.col("importance").mean(), pl.col("best").median())
        each = each.sort("importance", "parameter", descending=True)
        names = [f"{name} (best: {best:.3g})" for name, _, best in each.iter_rows()]
        document.figure(
            le_plots.stacked(names, {"": each["importance"].to_numpy()}, "Importance"),
            f"Split {part['split'][0]}: the hyperparameters of {part['model'][0]}, with the median "
            "of the folds' best values (Figures 6.1 and 6.3).",
        )


def _add_shap(document: Document, tables: Tables) -> None:
    document.section("SHAP")
    document.paragraph(
        "What each feature added to LightGBM's output on the tested pages: to the estimate, or to "
        "a class's log odds."
    )
    shap, size, keys = _with_variants(tables["shap"]), pl.col("size"), ["split", "condition"]
    shap = shap.with_columns(size=pl.col("mean_abs_shap") * pl.col("pages"))
    for (split, condition), part in shap.group_by(keys, maintain_order=True):
        where = f"Split {split}" + (f", with the {condition} condition" if condition else "")
        pages = part.group_by("feature", "output").agg(pl.sum("pages"))["pages"].max()
        sums = part.group_by("feature", "output", maintain_order=True).agg(size.sum() / pages)
        wide = sums.with_columns(output=pl.format("{} ", "output")).pivot("output", values="size")
        top = wide.fill_null(0).sort(-pl.sum_horizontal(wide.columns[1:]))[:_SHOWN_FEATURES]
        names, sizes = top["feature"].to_list(), {c.name: c.to_numpy() for c in top.drop("feature")}
        document.figure(le_plots.stacked(names, sizes, "Mean absolute SHAP value"), f"{where}.")
        if "shap_values" in tables:
            own = _with_variants(tables["shap_values"]).filter(
                pl.col("condition").eq_missing(condition), split=split
            )
            if len(own):
                caption = f"{where}: a dot for each page, in the folds where the feature led."
                document.figure(le_plots.swarm(names, own), caption)
        if split == "subject-dependent" and not condition:
            _add_leaders(document, part)


def _add_leaders(document: Document, shap: pl.DataFrame) -> None:
    sums = shap.group_by("participant", "feature", maintain_order=True).agg(pl.sum("size"))
    top = sums.filter(pl.col("size") > 0).sort("size", descending=True, maintain_order=True)
    table = top.group_by("participant").head(5).group_by(Feature="feature").len("Participants")
    document.table(
        table.sort("Participants", "Feature", descending=[True, False])[:_SHOWN_FEATURES],
        "How many participants' own models have the feature among their first five (Figure 5.9)",
    )
