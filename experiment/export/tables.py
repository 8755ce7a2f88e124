"""Derives the study tables from one session's folder."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from classify.page import Floats, page_samples, to_ms
from classify.predict import LABEL_COLUMNS, label_rows
from classify.study.pages import Entry, entries
from classify.study.tables import Study
from experiment.session.course import ShownPage
from experiment.session.part import Part
from experiment.session.stored import Session
from experiment.session.unsealed import is_whole_png
from tracker import Sample
from tracker.recording.lines import Event
from tracker.recording.seal import Damage
from tracker.samples import NO_COUNTER

_MEASUREMENTS = Sample._fields[Sample._fields.index("left_x_px") : Sample._fields.index("device_s")]
_PLACES = [name for name in Sample._fields if "_place_" in name]
_PAGE_TEXTS = ("stimulus", "unusable_because", "tracker", "protocol", "session_uid")
_PAGE_NUMBERS = (
    "duration_ms screen_w_mm screen_h_mm distance_mm session_ms longest_gap_ms hidden_ms"
)
_PAGE_COUNTS = (
    "order day usable screen_w_px screen_h_px session_complete session_damaged samples "
    "invalid_samples missing_samples expected_samples complete gap wrong_task damaged learnt_from "
    "validation_passed"
)


def frame(
    rows: Iterable[Mapping[str, Any]], text: str, numbers: str = "", counts: str = ""
) -> pl.DataFrame:
    """The named columns are there even if no row has them. Those in `text` come first."""
    table = pl.DataFrame(list(rows), infer_schema_length=None, strict=False)
    kinds = dict.fromkeys(numbers.split(), pl.Float64()) | dict.fromkeys(counts.split(), pl.Int64())
    unknown = [name for name in kinds if table.schema.get(name, pl.Null) == pl.Null]
    absent = [name for name in text.split() if name not in table.columns]
    return table.with_columns(
        *(pl.col(name).cast(pl.String) for name in text.split() if name not in absent),
        *(pl.Series(name, [None] * len(table), pl.String) for name in absent),
        *(pl.Series(name, [None] * len(table), kinds[name]) for name in unknown),
    ).select(*text.split(), pl.exclude(text.split()))


class PartData:
    """One run's samples and pages, on the session's own time line."""

    def __init__(self, session: Session, part: Part, not_before_ms: float) -> None:
        self.part, self.run = part, part.run
        self.samples, self._sound = part.read_samples()
        self.t_s = np.ascontiguousarray(self.samples["t_s"])
        times = [*self.t_s[:1], *(event["t_s"] for event in part.log[:1])]
        self.origin_s: float = min(times, default=0.0)
        """The part's clock at `session_ms` 0."""
        if not_before_ms:
            since = datetime.fromisoformat(part.recording.header["started"]) - session.started
            not_before_ms = max(not_before_ms, since.total_seconds() * 1000)
        self.origin_s -= not_before_ms / 1000
        self.end_s = max(self.run.last_s, self.origin_s + not_before_ms / 1000)

    def events(self, kind: str) -> list[Event]:
        return [event for event in self.part.log if event["kind"] == kind]

    def session_ms(self, t_s: float) -> float:
        return float(to_ms(t_s, self.origin_s))

    def span(self, page: ShownPage) -> slice:
        return slice(*np.searchsorted(self.t_s, [page.onset_s, page.end_s]))

    def times_by_row(self) -> pl.Series:
        """`session_ms` for each row of the samples' file, and null for a damaged one."""
        session_ms = np.full(len(self._sound), np.nan)
        session_ms[self._sound] = to_ms(self.t_s, self.origin_s)
        return pl.Series("session_ms", session_ms, nan_to_null=True)


class SessionTables:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.parts: list[PartData] = []
        for part in session.parts:
            after_ms = max((last.session_ms(last.end_s) for last in self.parts), default=0)
            self.parts.append(PartData(session, part, after_ms))
        self.damage: list[Damage] = session.verify()

    def study(self) -> Study:
        return {"pages": self.pages, "samples": self.samples, "aois": self.aois}

    def entries(self) -> Iterator[Entry]:
        pictures = self.page_pictures
        return entries(self.study(), lambda row: pictures.get(row["page"]))

    def is_sound(self, path: Path) -> bool:
        return self.session.seal.name(path) not in (damage.file for damage in self.damage)

    @cached_property
    def pictures(self) -> list[Path]:
        """Of pages and validations, as far as they are whole."""
        found = (path for part in self.parts for path in part.part.path.glob("*.png"))
        return [path for path in found if self.is_sound(path) and is_whole_png(path)]

    @property
    def page_pictures(self) -> dict[str, Path]:
        whole = set(self.pictures)
        return {
            page.name: path
            for part, page in self.each_page()
            if (path := part.part.path / Path(page.columns.get("picture", "")).name) in whole
        }

    def each_page(self) -> Iterator[tuple[PartData, ShownPage]]:
        return ((part, page) for part in self.parts for page in part.run.pages)

    def stamp(self, table: pl.DataFrame) -> pl.DataFrame:
        """Say on every row whose it is, and whether it is simulated."""
        return table.with_columns(
            participant=pl.repeat(self.session.participant, len(table)),
            session=pl.repeat(self.session.number, len(table), dtype=pl.Int32),
            simulated=pl.repeat(int(self.session.simulated), len(table), dtype=pl.Int8),
        ).select("participant", pl.exclude("participant"))

    @cached_property
    def pages(self) -> pl.DataFrame:
        session, screen = self.session, self.session.screen
        shared = {
            "screen_w_px": screen.width_px,
            "screen_h_px": screen.height_px,
            "screen_w_mm": screen.width_mm,
            "screen_h_mm": screen.height_mm,
            "distance_mm": screen.distance_mm,
            "tracker": session.header["tracker"].partition(":")[0],
            "protocol": session.protocol_name,
            "session_complete": int(session.complete),
            "session_damaged": int(bool(self.damage)),
            "session_uid": session.uid,
        }
        rows = [
            {
                "page": page.name,
                "order": None,
                "day": session.header["day"],
                "stimulus": None,
                "duration_ms": page.duration_ms,
                "usable": None,
                "unusable_because": None,
                **shared,
                "session_ms": part.session_ms(page.onset_s),
                **session.course.row(page),
            }
            for part, page in self.each_page()
        ]
        table = frame(rows, "page", _PAGE_NUMBERS, _PAGE_COUNTS)
        texts = (
            table.get_column(name, default=pl.Series(name, [])).cast(pl.String)
            for name in _PAGE_TEXTS
        )
        return self.stamp(table.with_columns(texts))

    @cached_property
    def aois(self) -> pl.DataFrame:
        rows = ({"page": page.name, **aoi} for _, page in self.each_page() for aoi in page.aoi_rows)
        return self.stamp(frame(rows, "page aoi", counts="x_px y_px w_px h_px"))

    @cached_property
    def samples(self) -> pl.DataFrame:
        tables = [_samples(part) for part in self.parts]
        return self.stamp(pl.concat(tables or [frame([], "page", "t_ms x_px y_px")]))

    @property
    def labels(self) -> pl.DataFrame:
        who, simulated = self.session.participant, int(self.session.simulated)
        rows = [
            row
            for _, page in self.each_page()
            for row in label_rows(who, page.name, page.labels, simulated)
        ]
        return pl.DataFrame(rows, LABEL_COLUMNS, orient="row")


def _samples(part: PartData) -> pl.DataFrame:
    samples = part.samples
    page_of = np.full(len(samples), len(part.run.pages))
    x_px, y_px = samples["x_px"].copy(), samples["y_px"].copy()
    corrected = np.zeros(len(samples), bool)
    for t_s, correction in part.run.corrections:
        rest = slice(np.searchsorted(part.t_s, t_s), None)
        raw = samples["x_px"][rest], samples["y_px"][rest]
        corrected[rest] = correction is not None
        x_px[rest], y_px[rest] = correction.apply(*raw) if correction else raw
    gaze = page_samples(part.t_s, x_px, y_px, part.origin_s)
    t_ms: Floats = np.full(len(samples), np.nan)
    for index, page in enumerate(part.run.pages):
        span = part.span(page)
        page_of[span], t_ms[span] = index, to_ms(part.t_s[span], page.onset_s)
    names = pl.Series([*(page.name for page in part.run.pages), None], dtype=pl.String)
    columns = {
        "t_ms": t_ms,
        "x_px": gaze[:, 1],
        "y_px": gaze[:, 2],
        "session_ms": gaze[:, 0],
        "counter": samples["counter"].astype(np.int64),
        **{name: samples[name].round(2 if name.endswith("px") else 5) for name in _MEASUREMENTS},
        **{f"raw_{n}": np.where(corrected, samples[n].round(2), np.nan) for n in ("x_px", "y_px")},
        "device_s": samples["device_s"].round(6),
        "arrival_ms": to_ms(samples["arrival_s"], part.origin_s),
        **{name: samples[name].round(4) for name in _PLACES},
    }
    table = pl.DataFrame({"page": names.gather(page_of), **columns}, nan_to_null=True)
    return table.with_columns(
        pl.col("counter").replace(NO_COUNTER, None),
        pl.col("device_fixation").cast(pl.Int64, strict=False),
    )
