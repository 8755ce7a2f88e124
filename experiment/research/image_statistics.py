"""The tables and figures of Hajimirza's chapter 5, for the study at hand."""

from collections import defaultdict

import numpy as np
import polars as pl
from scipy.stats import ttest_1samp

from classify.features.visits import find_visits
from classify.page import Page
from classify.study.pages import Entry
from experiment.report.document import Document
from experiment.report.methods import counted
from experiment.research.analysis_study import Material, key_of
from experiment.research.factors import as_shown, has_images
from experiment.research.image_statistics_plots import grids, saliency_pictures
from experiment.research.image_statistics_tables import (
    RATED_SPLIT,
    TARGET,
    Tables,
    factor_names,
    page_factors,
    tables_of,
    target_strengths,
)

NEEDS = "gaze on pages of several images, with their targets, pictures or similarity ratings"
Scenarios = dict[str, list[Entry]]
_UNNAMED = "all pages"
_ANOVA_TABLES = (11, 8, 9, 10)
_SMALLEST_P = 0.0001


def measure(page: Page) -> None:
    if has_images(page):
        find_visits(page)


def applies(material: Material) -> bool:
    pages = (entry for own in _scenarios(material).values() for entry in own)
    return any(np.isfinite(page_factors(entry, "aoi")).any() for entry in pages)


def add(document: Document, material: Material) -> Tables:
    scenarios, factors = _scenarios(material), material.factors
    tables = tables_of(scenarios, factors.origin)
    document.section("Factors")
    _add_factors(document, material, scenarios, tables)
    document.section("ANOVA")
    _add_anova(document, tables["anova"], factors.origin)
    document.section("Correlations")
    _add_correlations(document, tables["correlations"])
    document.section("Dependence")
    for (scenario,), own in tables["dependence"].group_by("scenario", maintain_order=True):
        caption = f"{scenario}: correlations among the features (in place of Tables 12 and 13)."
        document.figure(grids(own, "other", "r", "r over all participants", 1), caption)
    document.section("Selection scores")
    _add_selection(document, tables.get("selection_scores"), factors.origin)
    document.section("Best scenario")
    tables |= _add_best(document, tables)
    if factors.class_means is not None:
        tables["concept_similarity"] = factors.class_means
    return tables


def _scenarios(material: Material) -> Scenarios:
    found = defaultdict(list)
    for entry in material.entries:
        if has_images(entry.page) and len(find_visits(entry.page).aoi):
            found[str(entry.row.get("scenario") or _UNNAMED)].append(entry)
    return dict(sorted(found.items()))


def _add_factors(document: Document, material: Material, pages: Scenarios, tables: Tables) -> None:
    document.paragraph(
        "Three things may draw gaze to an image: being a target, standing out, and resembling "
        "other images. Each is set against the 14 AoI features of every image and the 13 "
        "scan-path features of every visit. Pages with no visit to any image are left out. Table "
        "and figure numbers are those of Hajimirza (2012)."
    )
    for note in material.factors.notes():
        document.paragraph(note, "warn")
    if TARGET not in tables["anova"]["factor"]:
        document.paragraph("The aois table names no targets, so that factor is left out.", "warn")
    sizes = [
        {
            "Scenario": scenario,
            "Participants": len({entry.participant for entry in own}),
            "Pages": len(own),
            "Images": sum(len(entry.page.aois) for entry in own),
            "Visits": sum(len(find_visits(entry.page).aoi) for entry in own),
        }
        for scenario, own in pages.items()
    ]
    document.table(pl.DataFrame(sizes))
    if (means := material.factors.class_means) is not None:
        shown = means.rename(lambda name: name.replace("_", " ").title())
        document.table(shown, "Rated similarity of concepts, from 1 to 5", folded=True)
    examples = [_add_example(document, material, name, own) for name, own in pages.items()]
    for credit in material.credits if any(examples) else ():
        document.paragraph(credit, "faint")


def _add_example(document: Document, material: Material, name: str, entries: list[Entry]) -> bool:
    for entry in entries:
        if entry.factors and (shown := as_shown(entry.page, material.pictures.get(key_of(entry)))):
            page, marked = saliency_pictures(shown, entry.factors["aoi"][:, 0])
            document.heading(f"Saliency in {name}")
            document.figure(page, f"Page {entry.row['page']} as it was shown (as in Figure 12).")
            document.figure(marked, "Its saliency, with the mean of each image's top quarter.")
            return True
    return False


def _add_anova(document: Document, anova: pl.DataFrame, origin: str) -> None:
    rated = f" Rated similarity between visits is split at {RATED_SPLIT}." * (origin == "rated")
    document.paragraph(
        "Participant by factor, with type II sums of squares. Saliency and similarity are split at "
        f"the scenario's median.{rated} η² is partial, and * marks p under 0.05 after Holm's "
        "correction for the 27 features. A dash means that the data cannot test the effect. As in "
        "the thesis, images and visits count as independent, which those of one page are not, so "
        "a p near 0.05 is weak evidence."
    )
    for factor, number in zip(factor_names(origin), _ANOVA_TABLES, strict=True):
        own, name = anova.filter(factor=factor), factor.capitalize()
        if own.is_empty():
            continue
        document.heading(name)
        for effect, caption in (
            ("factor", f"{name}: its effect (as in Table {number})"),
            ("participant", f"{name}: the participant's effect (as in appendix B)"),
            ("interaction", f"{name}: its interaction with the participant (as in appendix B)"),
        ):
            rows = own.filter(effect=effect)
            cells = {"F": pl.col("f"), "p": _p_text(), "η²": pl.col("partial_eta_squared")}
            wide = _by_scenario(rows, cells)
            formats = {header: ".3f" for header in wide.columns if header.endswith("η²")}
            document.table(wide, caption, formats, folded=effect != "factor")


def _p_text() -> pl.Expr:
    def text(row: dict[str, float | None]) -> str | None:
        if (p := row["p"]) is None:
            return None
        star = " *" * ((row["p_holm"] or 0) < 0.05)
        return (f"< {_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.4f}") + star

    return pl.struct("p", "p_holm").map_elements(text, pl.String)


def _by_scenario(rows: pl.DataFrame, cells: dict[str, pl.Expr]) -> pl.DataFrame:
    """A row for each feature, with `cells` for each scenario."""
    wide = rows.select(Feature="feature").unique(maintain_order=True)
    for (scenario,), own in rows.group_by("scenario", maintain_order=True):
        prefix = "" if scenario == _UNNAMED else f"{scenario}: "
        named = {prefix + header: cell for header, cell in cells.items()}
        part = own.select(Feature="feature", **named)
        wide = wide.join(part, on="Feature", how="left", maintain_order="left")
    return wide


def _add_correlations(document: Document, means: pl.DataFrame) -> None:
    document.paragraph("Pearson's r of each feature with each factor, found for each participant.")
    for value, label, source in (("mean", "Mean r", "Figure 14"), ("sd", "SD of r", "appendix C")):
        limit = max(means[value].abs().drop_nulls(), default=0)
        for own in means.partition_by("scenario", maintain_order=True) if limit else ():
            caption = f"{own['scenario'][0]}: {label} over participants (as in {source})."
            document.figure(grids(own, "factor", value, label, limit), caption)


def _add_selection(document: Document, scores: pl.DataFrame | None, origin: str) -> None:
    if scores is None:
        document.paragraph("These need targets, and saliency or similarity; this study lacks them.")
        return
    document.paragraph(
        "The size of a feature's mean correlation with the target, over the sum of those with "
        "saliency and both similarities. Under 1, it tells more about the distractions."
    )
    caption = f"Selection scores, with similarity {origin} (as in Table 14)"
    document.table(_by_scenario(scores, {"Score": pl.col("score")}), caption)


def _add_best(document: Document, tables: Tables) -> Tables:
    people = target_strengths(tables)
    if people.is_empty():
        return {}
    effects = tables["anova"].filter(factor=TARGET, effect="factor").group_by("scenario")
    ranked = (
        people.group_by("scenario", maintain_order=True)
        .agg(pl.col("aoi", "scanpath", "both").mean().name.suffix("_r"), sd=pl.col("both").std())
        .join(effects.agg(median_f=pl.col("f").median()), on="scenario")
        .sort("both_r", "scenario", descending=True)
    )
    document.paragraph(_verdict(people, ranked["scenario"].to_list()))
    headers = ["Scenario", "AoI r", "Scan-path r", "All 27 r", "SD over participants", "Median F"]
    document.table(
        ranked.rename(dict(zip(ranked.columns, headers, strict=True))),
        "Mean size of the features' correlation with the target (as in section 5.6). "
        "F also grows with the number of pages",
        dict.fromkeys(headers[1:5], ".3f"),
    )
    return {"scenarios": ranked}


def _verdict(people: pl.DataFrame, ranked: list[str]) -> str:
    if len(ranked) == 1:
        return "There is one scenario, so none to compare it with."
    best, second = (people.filter(scenario=name) for name in ranked[:2])
    both = best.join(second, on="participant")
    lead = (both["both"] - both["both_right"]).to_numpy()
    text = f"Gaze goes with the target most closely in {ranked[0]}."
    if len(lead) < 2 or not np.ptp(lead):
        return f"{text} Too few people did both it and {ranked[1]} to test the difference."
    low, high = ttest_1samp(lead, 0).confidence_interval()
    return (
        f"{text} Among the {counted(len(lead), 'participant')} who also did {ranked[1]}, its r "
        f"leads by {lead.mean():.3f} (95% interval {low:.3f} to {high:.3f})"
        f"{'' if low > 0 else ', which does not show that it is the better one'}."
    )
