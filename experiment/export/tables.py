"""Derives the study tables from one session's folder."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from classify.page import Floats, Label, page_samples, to_ms
from classify.predict import LABEL_COLUMNS, label_rows
from classify.study.pages import Entry, entries
from classify.study.tables import Study
from experiment.session.stored import Event, Part, Session, page_name
from tracker import Sample
from tracker.correction import Correction
from tracker.samples import NO_COUNTER

_MEASUREMENTS = Sample._fields[Sample._fields.index("left_x_px") : Sample._fields.index("device_s")]
_NO_SAMPLES = np.empty(0, [(name, float) for name in Sample._fields])


def frame(rows: Iterable[Mapping[str, Any]], *text: str) -> pl.DataFrame:
    """`text` names the leading columns, which are there even if no row is."""
    table = pl.DataFrame(list(rows), infer_schema_length=None, strict=False)
    return table.with_columns(
        pl.col(name).cast(pl.String) if name in table.columns else pl.Series(name, [], pl.String)
        for name in text
    ).select(*text, pl.exclude(text))


class PartData:
    """One run's samples and pages, on the session's own time line."""

    def __init__(self, session: Session, part: Part, not_before_ms: float) -> None:
        self.part = part
        whole_page = session.protocol is None
        recording = part.recording
        self.notices = recording.notices if recording else []
        self.samples = recording.samples(hindsight=whole_page) if recording else _NO_SAMPLES
        self.t_s = np.ascontiguousarray(self.samples["t_s"])
        times = [*self.t_s[:1], *(event["t_s"] for event in part.log[:1])]
        self.origin_s: float = min(times, default=0.0)
        """The part's clock at `session_ms` 0."""
        if recording and not_before_ms:
            since = datetime.fromisoformat(recording.header["started"]) - session.started
            not_before_ms = max(not_before_ms, since.total_seconds() * 1000)
        self.origin_s -= not_before_ms / 1000
        interval_s = np.median(np.diff(self.t_s[-100:])) if len(self.t_s) > 1 else 0.001
        self.end_s: float = max(
            [*(self.t_s[-1:] + max(interval_s, 1e-6)), *(event["t_s"] for event in part.log[-1:])],
            default=self.origin_s,
        )
        self.pages = self._whole_page(session, interval_s) if whole_page else self._pages()

    def events(self, kind: str) -> list[Event]:
        return [event for event in self.part.log if event["kind"] == kind]

    def session_ms(self, t_s: float) -> float:
        return float(to_ms(t_s, self.origin_s))

    def page_at(self, t_s: float) -> str | None:
        return next((p["page"] for p in self.pages if p["t_s"] <= t_s < p["end_s"]), None)

    def device_fields(self) -> Iterable[bytes]:
        return self.part.recording.device_fields() if self.part.recording else ()

    def span(self, page: Event) -> slice:
        return slice(*np.searchsorted(self.t_s, [page["t_s"], page["end_s"]]))

    def _pages(self) -> list[Event]:
        ends = {event["page"]: event for event in self.events("page_end")}
        cut_off = {"t_s": self.end_s, "columns": {"ended_by": "crash", "complete": 0}}
        later: defaultdict[str, Event] = defaultdict(dict)
        for event in self.events("page_columns"):
            later[event["page"]] |= event["columns"]
        pages = []
        for page in self.events("page"):
            end = ends.get(page["page"], cut_off)
            lost = any(n["kind"] == "lost" and n["t_s"] >= page["t_s"] for n in self.notices)
            columns = page["columns"] | {"gap": int(lost)} | end["columns"] | later[page["page"]]
            pages.append(
                page | {"end_s": end["t_s"], "giveaway": end.get("giveaway"), "columns": columns}
            )
        return pages

    def _whole_page(self, session: Session, interval_s: float) -> list[Event]:
        if not len(self.t_s):
            return []
        columns = {
            "order": session.header["pages_before"] + 1,
            "complete": int(session.complete),
            "gap": int(any(notice["kind"] == "lost" for notice in self.notices)),
        }
        span = {"t_s": float(self.t_s[0]), "end_s": float(self.t_s[-1] + max(interval_s, 1e-6))}
        return [{"page": page_name(session.number, 1), "aois": [], "columns": columns, **span}]


class SessionTables:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.parts: list[PartData] = []
        for part in session.parts:
            after_ms = max((last.session_ms(last.end_s) for last in self.parts), default=0)
            self.parts.append(PartData(session, part, after_ms))

    def study(self) -> Study:
        return {"pages": self.pages, "samples": self.samples, "aois": self.aois}

    def entries(self) -> Iterator[Entry]:
        pictures = self.page_pictures
        return entries(self.study(), lambda row: pictures.get(row["page"]))

    @property
    def page_pictures(self) -> dict[str, Path]:
        pictures = {}
        for part, page in self.each_page():
            if name := page["columns"].get("picture"):
                path = part.part.path / Path(name).name
                if page["columns"].get("ended_by") != "crash" or _is_whole_png(path):
                    pictures[page["page"]] = path
        return pictures

    def each_page(self) -> Iterator[tuple[PartData, Event]]:
        return ((part, page) for part in self.parts for page in part.pages)

    def stamp(self, table: pl.DataFrame) -> pl.DataFrame:
        """Say on every row whose it is, and whether it is simulated."""
        return table.with_columns(
            participant=pl.repeat(self.session.participant, len(table)),
            session=pl.repeat(self.session.number, len(table), dtype=pl.Int32),
            simulated=pl.repeat(int(self.session.simulated), len(table), dtype=pl.Int8),
        ).select("participant", pl.exclude("participant"))

    @property
    def pictures(self) -> Iterator[Path]:
        return (path for part in self.parts for path in part.part.path.glob("*.png"))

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
            "session_uid": session.uid,
        }
        flagged = session.flagged
        rows = []
        for part, page in self.each_page():
            samples = part.samples[part.span(page)]
            steps = np.diff(samples["counter"])
            counted = len(samples) and samples["counter"][0] != NO_COUNTER
            rows.append(
                {
                    "page": page["page"],
                    "order": None,
                    "day": session.header["day"],
                    "stimulus": None,
                    "duration_ms": float(to_ms(page["end_s"], page["t_s"])),
                    **shared,
                    "session_ms": part.session_ms(page["t_s"]),
                    "samples": len(samples),
                    "invalid_samples": int(np.isnan(samples["x_px"]).sum()),
                    "missing_samples": int((steps[steps > 1] - 1).sum()) if counted else None,
                    "wrong_task": int(page["page"] in flagged),
                    **page["columns"],
                }
            )
        return self.stamp(frame(rows, "page"))

    @cached_property
    def aois(self) -> pl.DataFrame:
        rows = (
            {"page": page["page"], **aoi}
            | ({} if "text" in aoi else {"giveaway": int(str(aoi["aoi"]) == page["giveaway"])})
            for _, page in self.each_page()
            for aoi in page["aois"]
        )
        return self.stamp(frame(rows, "page", "aoi"))

    @cached_property
    def samples(self) -> pl.DataFrame:
        return self.stamp(pl.concat([_samples(part) for part in self.parts] or [frame([], "page")]))

    @property
    def labels(self) -> pl.DataFrame:
        latest = {event["page"]: event["labels"] for event in self.session.events("labels")}
        who, simulated = self.session.participant, int(self.session.simulated)
        rows = [
            row
            for page, labels in latest.items()
            for row in label_rows(who, page, [Label(*label) for label in labels], simulated)
        ]
        return pl.DataFrame(rows, LABEL_COLUMNS, orient="row")

    def device_samples(self) -> Iterator[pl.DataFrame]:
        for part in self.parts:
            session_ms = pl.Series("session_ms", to_ms(part.t_s, part.origin_s))
            for text in part.device_fields():
                with contextlib.suppress(pl.exceptions.NoDataError):
                    fields = pl.read_csv(text, infer_schema=False)
                    rows = fields.drop_in_place("sample").cast(pl.Int64)
                    kept = rows < len(session_ms)
                    yield fields.filter(kept).insert_column(0, session_ms.gather(rows.filter(kept)))


def _is_whole_png(path: Path) -> bool:
    return path.is_file() and path.read_bytes()[-8:-4] == b"IEND"


def _samples(part: PartData) -> pl.DataFrame:
    samples = part.samples
    page_of = np.full(len(samples), len(part.pages))
    x_px, y_px = samples["x_px"].copy(), samples["y_px"].copy()
    corrected = np.zeros(len(samples), bool)
    for event in part.events("correction"):
        rest = slice(np.searchsorted(part.t_s, event["t_s"]), None)
        raw = samples["x_px"][rest], samples["y_px"][rest]
        corrected[rest] = event["affine"] is not None
        x_px[rest], y_px[rest] = (
            Correction(*event["affine"]).apply(*raw) if event["affine"] else raw
        )
    gaze = page_samples(part.t_s, x_px, y_px, part.origin_s)
    t_ms: Floats = np.full(len(samples), np.nan)
    for index, page in enumerate(part.pages):
        span = part.span(page)
        page_of[span], t_ms[span] = index, to_ms(part.t_s[span], page["t_s"])
    names = pl.Series([*(page["page"] for page in part.pages), None], dtype=pl.String)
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
    }
    table = pl.DataFrame({"page": names.gather(page_of), **columns}, nan_to_null=True)
    return table.with_columns(
        pl.col("counter").replace(NO_COUNTER, None),
        pl.col("device_fixation").cast(pl.Int64, strict=False),
    )
