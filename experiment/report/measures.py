"""What is measured of a session. It is small, so a whole study's worth stays in memory."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import polars as pl

from classify.features.events import page_events
from classify.models.columns import class_key, read_value
from classify.page import Floats, Label
from classify.scoreboard import Scoreboard
from classify.study.pages import Entry, entries
from experiment.report.sittings import Sitting

Row = dict[str, Any]


def number(value: Any) -> float | None:
    """A cell as a number, since the extra columns of study tables are text."""
    read = None if value is None else class_key(value)
    return read if isinstance(read, float) else None


class Viewing:
    """A page with its fixations, labels and responses."""

    def __init__(self, entry: Entry, labels: list[Row], responses: list[Row]) -> None:
        self.entry, self.page, self.row = entry, entry.page, entry.row
        self.responses = responses
        self.labels = [
            Label(row.get("aoi"), row["label"], row["prediction"], row.get("probability"), "")
            for row in labels
            if row["prediction"] is not None
        ]
        self.fixations = page_events(entry.page).fixations
        self.page_labels = [label for label in labels if label.get("aoi") is None]
        given = {label.get("aoi"): label for label in labels if label["label"] == "target"}
        found = [given.get(str(aoi), {}) for aoi in self.page.aois]
        labelled = [(number(one.get("prediction")), one.get("probability")) for one in found]
        self.prediction, self.probability = np.array(labelled, float).reshape(-1, 2).T
        self.target: Floats = entry.truth.get("target", np.full(len(found), np.nan))

    @property
    def weights(self) -> Floats | None:
        """Durations, unless the study lacks them."""
        return None if np.isnan(self.fixations[:, 1]).all() else self.fixations[:, 1]

    @property
    def status(self) -> str:
        """Why the page is not scored."""
        if not self.entry.usable:
            return f"unusable: {self.row.get('unusable_because') or 'marked so'}"
        return "" if self.entry.scored else "practice"

    @property
    def task(self) -> str | None:
        return task_of(self.row)


def task_of(page: Mapping[str, Any]) -> str | None:
    task = read_value(page, "condition")
    return page.get("scenario") if task is None else class_name(task)


def degrees(assumed: bool) -> str:
    """The unit, for a heading."""
    return "(°, assumed screen)" if assumed else "(°)"


def class_name(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def viewings(sitting: Sitting) -> list[Viewing]:
    by_page: dict[str, defaultdict[str, list[Row]]] = {}
    for table in ("labels", "responses"):
        by_page[table] = defaultdict(list)
        for row in sitting.rows(table):
            by_page[table][row.get("page", "")].append(row)
    return [
        Viewing(entry.as_recorded(), *(rows[entry.row["page"]] for rows in by_page.values()))
        for entry in entries(sitting.tables, keep_scales=True)
    ]


def _schema(text: str, numbers: str) -> dict[str, Any]:
    return dict.fromkeys(text.split(), pl.String) | dict.fromkeys(numbers.split(), pl.Float64)


_COPIED = "session_ms missing_samples dropped_frames drift_deg session_complete usable"
_PAGES = _schema(
    "page status task tracker protocol screen",
    f"duration_s negative samples lost rate_hz fixations fixation_ms measured {_COPIED}",
)
_VALIDATIONS = _schema(
    "eye notes geometry",
    "validation session_ms x_px y_px accuracy_deg precision_deg loss passed used",
)
_GAPS = _schema("page kind reason", "session_ms duration_ms samples")
_NOTES = _schema("page text", "session_ms")
_DAMAGE = _schema("file problem", "")


@dataclass
class Measures:
    """Every table also has `participant`, and `sitting`, which tells sessions apart."""

    board: Scoreboard
    pages: pl.DataFrame
    validations: pl.DataFrame
    gaps: pl.DataFrame
    notes: pl.DataFrame
    damage: pl.DataFrame
    models: pl.DataFrame

    @classmethod
    def of(cls, sitting: Sitting, seen: Sequence[Viewing], name: str) -> Self:
        pages = pl.DataFrame([_page(one) for one in seen], _PAGES).fill_nan(None)
        board = Scoreboard()
        for one in seen:
            board.add(one.row, one.entry.aoi_rows, one.labels)
        tables = [
            pages.with_columns(simulated=sitting.simulated),
            _validations(sitting, pages["session_ms"].drop_nulls().to_numpy()),
            _table(sitting, "gaps", _GAPS),
            _table(sitting, "notes", _NOTES),
            _table(sitting, "damage", _DAMAGE),
            _table(sitting, "labels", _schema("label model", "")).unique(maintain_order=True),
        ]
        whose = {"participant": pl.lit(sitting.participant), "sitting": pl.lit(name)}
        return cls(board, *(table.with_columns(**whose) for table in tables))

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        tables = (pl.concat(getattr(part, f.name) for part in parts) for f in fields(cls)[1:])
        return cls(Scoreboard.pooled(part.board for part in parts), *tables)

    @property
    def loss(self) -> float | None:
        samples = self.pages["samples"].sum()
        return float(self.pages["lost"].sum()) / float(samples) if samples else None

    @property
    def calibration(self) -> pl.DataFrame:
        """Each session's mean over the validations that its pages were recorded under."""
        used = self.validations.filter(pl.col("x_px").is_null(), eye="both", used=1)
        return used.group_by("sitting", maintain_order=True).agg(
            pl.col("accuracy_deg", "precision_deg").mean(), validations=pl.count("accuracy_deg")
        )

    @property
    def assumed(self) -> bool:
        """Whether any validation's degrees rest on a screen that was not measured."""
        return "assumed" in self.validations["geometry"]

    @property
    def rate_hz(self) -> str:
        """The sessions' measured rate, or the range of their rates. Empty without samples."""
        by_sitting = self.pages.group_by("sitting").agg(pl.col("rate_hz").median().round())
        rates = sorted(by_sitting["rate_hz"].drop_nulls())
        return " to ".join(f"{hz:.0f}" for hz in sorted({*rates[:1], *rates[-1:]}))

    def total(self, column: str) -> int | None:
        known = self.pages[column].drop_nulls()
        return int(known.sum()) if len(known) else None

    def distinct(self, column: str) -> list[str]:
        return self.pages[column].drop_nulls().unique(maintain_order=True).to_list()

    @property
    def left_out(self) -> int:
        """The pages that are unusable, or practice."""
        return len(self.pages.filter(pl.col("status") != ""))


def _table(sitting: Sitting, name: str, schema: dict[str, Any]) -> pl.DataFrame:
    table = sitting.tables.get(name)
    if table is None:
        return pl.DataFrame(schema=schema)
    absent = {column: pl.lit(None) for column in schema if column not in table.columns}
    return table.with_columns(**absent).select(pl.col(c).cast(kind) for c, kind in schema.items())


def _page(viewing: Viewing) -> Row:
    row, samples, screen = viewing.row, viewing.page.samples, viewing.page.screen
    measured = {name: number(row.get(name)) for name in _COPIED.split()}
    if samples is not None:
        steps_ms = np.diff(samples[:, 0])
        # The mean of the ordinary steps, since times in whole ms would bias the median.
        usual_ms = steps_ms[steps_ms <= 1.6 * np.median(steps_ms)] if len(steps_ms) else steps_ms
        measured["rate_hz"] = 1000 / usual_ms.mean() if usual_ms.any() else None
        measured |= {"samples": len(samples), "lost": np.isnan(samples[:, 1:]).any(axis=1).sum()}
    described = screen and f"{screen.width_px:g} \u00d7 {screen.height_px:g} pixels"
    if screen and screen.measured:
        described = f"{described}, {screen.width_mm:g} mm wide, seen from {screen.distance_mm:g} mm"
    weights, duration_ms = viewing.weights, viewing.page.duration_ms
    return measured | {
        **{name: row.get(name) for name in ("page", "tracker", "protocol")},
        "status": viewing.status,
        "task": viewing.task,
        "screen": described,
        "measured": float(bool(screen and screen.measured)),
        "duration_s": duration_ms / 1000 if duration_ms > 0 else None,
        "negative": float(duration_ms < 0),
        "fixations": len(viewing.fixations),
        "fixation_ms": None if weights is None else np.nanmean(weights),
    }


def _validations(sitting: Sitting, onsets_ms: Floats) -> pl.DataFrame:
    """A validation is `used` if a page began before the next one; with no times, the last is."""
    table = _table(sitting, "calibrations", _VALIDATIONS).with_columns(
        pl.col("eye").fill_null("both"), pl.col("validation").fill_null(1)
    )
    times = table.unique("validation").sort("validation")
    used = times["validation"].tail(1)
    if len(times) and len(onsets_ms) and not times["session_ms"].has_nulls():
        latest = np.searchsorted(times["session_ms"].to_numpy(), onsets_ms, "right") - 1
        used = times["validation"].gather(latest[latest >= 0])
    return table.with_columns(used=pl.col("validation").is_in(used.implode()).cast(pl.Float64))
