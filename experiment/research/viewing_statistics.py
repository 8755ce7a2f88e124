"""How gaze on a picture differs between tasks, as in Boisvert's chapter 3."""

import numpy as np
import polars as pl

from classify.features.boisvert import looks
from classify.features.events import page_events
from classify.models.columns import find_column, read_value
from classify.page import IMAGE, Floats, Page
from experiment.report.document import Document
from experiment.research import viewing_plots
from experiment.research.analysis_study import Material

NEEDS = "pages that show one picture, or pages with a condition and no AOIs"
_SACCADES = 6
_MOST_TASKS = 12


def measure(page: Page) -> None:
    if _is_picture(page):
        page_events(page)


def applies(material: Material) -> bool:
    return bool(_by_task(material))


def add(document: Document, material: Material) -> dict[str, pl.DataFrame]:
    tasks = _by_task(material)
    steps_px = {task: [looks.steps_px(page) for page in pages] for task, pages in tasks.items()}
    firsts_px = {
        task: [np.array([s[n] for s in steps if len(s) > n]) for n in range(_SACCADES)]
        for task, steps in steps_px.items()
    }
    each = pl.DataFrame(
        [(task, len(looks.looks_px(page))) for task, pages in tasks.items() for page in pages],
        ["task", "fixations"],
        orient="row",
    )
    counts = (
        each.group_by("task", "fixations")
        .agg(pages=pl.len())
        .sort("task", "fixations")
        .with_columns(share=pl.col("pages") / pl.col("pages").sum().over("task"))
    )
    amplitudes = pl.DataFrame(
        {"task": task, "saccade": number, "saccades": len(own)}
        | {"mean_px": own.mean(), "sd_px": own.std(), "median_px": np.median(own)}
        for task, firsts in firsts_px.items()
        for number, own in enumerate(firsts, 1)
        if len(own)
    )
    document.section("Viewing")
    document.paragraph("Only fixations on the picture count. An amplitude is from one to the next.")
    means_px = [_mean(np.concatenate(steps)) for steps in steps_px.values()]
    overview = each.group_by(Task="task", maintain_order=True).agg(
        Pages=pl.len(), Fixations=pl.mean("fixations"), SD=pl.std("fixations")
    )
    overview = overview.with_columns(pl.Series("Amplitude (px)", means_px))
    document.table(overview, "Mean fixations on a page, and mean amplitude")
    document.figure(viewing_plots.counts(counts), "Numbers of fixations (as in Figure 3.7).")
    tables = {"fixation_counts": counts}
    if len(amplitudes):
        caption = "Amplitudes of the first six saccades (as in Figure 3.9)."
        document.figure(viewing_plots.amplitudes(firsts_px), caption)
        tables["saccade_amplitudes"] = amplitudes
    return tables | _add_maps(document, tasks)


def _add_maps(document: Document, tasks: dict[str, list[Page]]) -> dict[str, pl.DataFrame]:
    grids, aspects = {}, []
    for task, pages in tasks.items():
        aspects += [frame[3] / frame[2] for frame in map(looks.frame_of, pages) if frame]
        if each := [at for at in map(looks.places, pages) if at is not None and len(at)]:
            summed = looks.heat(np.concatenate(each))
            grids[task] = summed / summed.sum()
    if not grids:
        document.paragraph("Density maps are left out: they need the size of the screen.", "warn")
        return {}
    document.figure(
        viewing_plots.maps(grids, "Share of the fixations", float(np.median(aspects))),
        "Fixation density over all pictures and people (as in Figures 3.1 and 4.5).",
    )
    cells = [
        (task, row + 1, column + 1, share)
        for task, grid in grids.items()
        for (row, column), share in np.ndenumerate(grid)
    ]
    return {"density": pl.DataFrame(cells, ["task", "row", "column", "share"], orient="row")}


def _is_picture(page: Page) -> bool:
    return not page.words and (IMAGE in page.aois or not len(page.aois))


def _by_task(material: Material) -> dict[str, list[Page]]:
    """Under each condition's first spelling. With very many conditions, all pages are one group."""
    tasks: dict[object, tuple[str, list[Page]]] = {}
    for entry in material.entries:
        task = read_value(entry.row, "condition")
        if _is_picture(entry.page) and (task is not None or entry.page.frame):
            column = find_column(entry.row, "condition") or ""
            name = "no condition" if task is None else str(entry.row[column]).strip()
            tasks.setdefault(task, (name, []))[1].append(entry.page)
    every = [page for _, pages in tasks.values() for page in pages]
    if not any(len(looks.looks_px(page)) for page in every):
        return {}
    if list(tasks) == [None] or len(tasks) > _MOST_TASKS:
        return {"all pages": every}
    return dict(sorted(tasks.values(), key=lambda task: task[0]))


def _mean(values: Floats) -> float:
    return float(values.mean()) if len(values) else np.nan
