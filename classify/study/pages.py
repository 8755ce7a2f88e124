"""Cuts study tables into pages, each participant's in the order that they were seen."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from classify.page import Floats, Page, Truth, picture_frame, skipped_labels
from classify.pupil import PUPIL_COLUMNS, pupil_trace
from classify.quality import Limits, coverage, is_scored, verdict
from classify.scene import SavedScene
from classify.study.pictures import PictureOf
from classify.study.tables import KEY, Study
from tracker import Screen

_INDEX = "__page"
_VERDICT = {"usable": pl.Int8, "unusable_because": pl.String}


class Entry(NamedTuple):
    row: dict[str, Any]
    """The page's row of the `pages` table."""
    page: Page
    truth: Truth
    giveaway: Floats
    """1 for the AOI that the page's ending gives away."""
    device_fixation: Floats | None = None
    """For each sample, its fixation by the device's own detector."""
    factors: Mapping[str, Floats] | None = None
    """Saliency, main-concept similarity and background similarity, with NaN where unknown: a row
    for each AOI under `aoi`, and for each visit under `scanpath`. No model reads them."""
    with_scales: Page | None = None
    """The page with all its gaze, if `page` lacks the looks at rating scales."""

    def as_recorded(self) -> "Entry":
        """For the tables and plots of what happened, as opposed to what models may see."""
        return self._replace(page=self.with_scales) if self.with_scales else self

    @property
    def participant(self) -> str:
        return str(self.row["participant"])

    @property
    def simulated(self) -> bool:
        return bool(self.row.get("simulated"))

    @property
    def usable(self) -> bool:
        return self.row.get("usable") != 0

    @property
    def scored(self) -> bool:
        return is_scored(self.row)

    @property
    def aoi_rows(self) -> list[dict[str, Any]]:
        """What a scoreboard needs of the `aois` table."""
        targets = self.truth.get("target", np.full(len(self.giveaway), np.nan))
        columns = zip(self.page.aois, targets.tolist(), self.giveaway.tolist(), strict=True)
        return [{"aoi": aoi, "target": target, "giveaway": given} for aoi, target, given in columns]


class _ByPage:
    """A table's numbers, sliced by page."""

    def __init__(
        self,
        table: pl.DataFrame | None,
        pages: pl.DataFrame,
        columns: Sequence[str],
        time: str = "",
    ) -> None:
        if table is None:
            table = pages.select(KEY).clear()
        numbers = [
            pl.col(name).cast(pl.Float64)
            if name in table.columns
            else pl.lit(None, pl.Float64).alias(name)
            for name in columns
        ]
        rows = table.select(*KEY, *numbers, pl.col("^(aoi|text)$")).join(
            pages.select(*KEY, _INDEX), on=KEY, maintain_order="left"
        )
        in_time = [time] if time and not rows[time].has_nulls() else []
        self.rows = rows.sort(_INDEX, *in_time, maintain_order=True)
        self._values: Floats = self.rows.select(columns).to_numpy(order="c")
        self._starts = np.searchsorted(self.rows[_INDEX].to_numpy(), np.arange(len(pages) + 1))

    def span(self, index: int) -> slice:
        return slice(self._starts[index], self._starts[index + 1])

    def __getitem__(self, index: int) -> Floats:
        return self._values[self.span(index)]


def entries(
    study: Study, picture_of: PictureOf | None = None, keep_scales: bool = False
) -> Iterator[Entry]:
    """Without `picture_of`, no page has a scene. `keep_scales` is for `Entry.as_recorded`."""
    pages = judged(study)["pages"]
    order = [name for name in ("participant", "order") if name in pages.columns]
    pages = pages.sort(order, maintain_order=True).with_row_index(_INDEX)
    boxes = ["x_px", "y_px", "w_px", "h_px"]
    aois = _ByPage(study.get("aois"), pages, [*boxes, "target", "giveaway", "line"])
    names = aois.rows["aoi"].to_list() if "aois" in study else []
    texts = aois.rows["text"].to_list() if "text" in aois.rows.columns else []
    table = study.get("samples")
    has_pupil = table is not None and any(
        table[name].count() for name in PUPIL_COLUMNS if name in table.columns
    )
    measures = ["t_ms", "x_px", "y_px", "device_fixation", *(PUPIL_COLUMNS if has_pupil else ())]
    samples = _ByPage(table, pages, measures, "t_ms")
    fixations = _ByPage(
        study.get("fixations"), pages, ["onset_ms", "duration_ms", "x_px", "y_px"], "onset_ms"
    )
    for index, row in enumerate(pages.drop(_INDEX).iter_rows(named=True)):
        sampled = len(samples[index]) > 0
        duration_ms = row.get("duration_ms")
        if duration_ms is None:
            duration_ms = _gaze_end_ms(samples[index], fixations[index])
        words, lines = texts[aois.span(index)], aois[index][:, 6]
        frame, screen = picture_frame(names[aois.span(index)], aois[index][:, :4]), _screen(row)
        picture = picture_of(row) if picture_of else None
        whole = Page(
            aois=names[aois.span(index)],
            boxes=aois[index][:, :4],
            duration_ms=duration_ms,
            samples=samples[index][:, :3].copy() if sampled else None,
            fixations=None if sampled else fixations[index],
            screen=screen,
            words=[word or "" for word in words] if any(words) else None,
            lines=lines if len(lines) and not np.isnan(lines).any() else None,
            skips=skipped_labels(row),
            frame=frame,
            scene=SavedScene(picture, frame, screen) if picture and picture.is_file() else None,
            pupil=pupil_trace(samples[index][:, 0], samples[index][:, 4:]) if has_pupil else None,
        )
        page = whole.without_scales()
        # A page that was cut short would teach a model that unseen targets are usual.
        truth = {} if row.get("complete") == 0 else row | {"target": aois[index][:, 4]}
        entry = Entry(row, page, truth, aois[index][:, 5], samples[index][:, 3].copy())
        yield entry._replace(with_scales=whole) if keep_scales and page is not whole else entry


def judged(study: Study) -> Study:
    """With a verdict on every page. One that the `pages` table already gives is kept.

    Other pages are judged as a session's are, from their samples and by the usual limits.
    """
    pages = study["pages"].with_row_index(_INDEX)
    if "usable" in pages.columns and not pages["usable"].has_nulls():
        return study
    samples = _ByPage(study.get("samples"), pages, ["t_ms", "x_px"], "t_ms")
    fixations = _ByPage(study.get("fixations"), pages, ["x_px"])
    verdicts = []
    for index, row in enumerate(pages.iter_rows(named=True)):
        facts = {name: row.get(name) for name in ("complete", "wrong_task", "questions_left")}
        facts["samples"] = int((~np.isnan(fixations[index])).sum())
        if len(gaze := samples[index]):
            t_ms, x_px = gaze.T
            if "invalid_samples" not in row or row.get("duration_ms") is None:
                # Other programs' times and durations need not count from the same onset.
                t_ms, row["duration_ms"] = t_ms - t_ms[0], t_ms[-1] - t_ms[0]
            facts |= coverage(t_ms, x_px, row["duration_ms"])._asdict()
        given = {name: row.get(name) for name in _VERDICT}
        verdicts.append(verdict(facts, Limits()) if given["usable"] is None else given)
    return {**study, "pages": study["pages"].with_columns(pl.DataFrame(verdicts, _VERDICT))}


def _screen(row: dict[str, Any]) -> Screen | None:
    if not (row.get("screen_w_px") and row.get("screen_h_px")):
        return None
    lengths = (row.get(name) or None for name in ("screen_w_mm", "screen_h_mm", "distance_mm"))
    return Screen(row["screen_w_px"], row["screen_h_px"], *lengths)


def _gaze_end_ms(samples: Floats, fixations: Floats) -> float:
    if len(samples):
        return float(samples[-1, 0] + np.ptp(samples[:, 0]) / max(len(samples) - 1, 1))
    ends_ms = fixations[:, 0] + fixations[:, 1]
    return float(np.fmax.reduce(ends_ms, initial=np.nansum(fixations[:, 1])))
