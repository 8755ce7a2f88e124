"""What the page viewer draws: each page's picture, heat, gaze, areas and labels."""

import base64
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from classify.models.columns import read_value
from classify.page import Floats
from experiment.report.document import Document, picture_url, shown
from experiment.report.measures import Row, Viewing, class_name, number
from experiment.report.sittings import Sitting
from stimuli.heat import RAMP, density, heat_layer
from tracker import Screen

_LONGEST_SIDE_PX = 1920
_REPLAY_STEP_MS = 16
_MOST_REPLAY_SAMPLES = 250_000
# Shown elsewhere, or the same on every page.
_NOT_DETAILS = {
    *("participant", "page", "session", "session_uid", "session_complete", "session_ms", "day"),
    *("picture", "models", "tracker", "protocol", "simulated", "duration_ms", "distance_mm"),
    *("screen_w_px", "screen_h_px", "screen_w_mm", "screen_h_mm", "samples", "invalid_samples"),
    *("practice", "complete", "wrong_task", "order", "usable", "unusable_because"),
    *("learnt_from", "session_damaged"),
}
_ONLY_IF_ANY = {
    "missing_samples",
    "dropped_frames",
    "gap",
    "hidden_ms",
    "damaged",
    "questions_left",
}


def open_picture(path: Path | None) -> Image.Image | None:
    """None if it is missing or damaged, as after a crash; the gaze is still worth showing."""
    if path is None:
        return None
    try:
        with Image.open(path, formats=["PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF"]) as picture:
            converted: Image.Image = picture.convert("RGB")
            return converted
    except (OSError, SyntaxError, Image.DecompressionBombError):
        return None


def screen_of(viewing: Viewing) -> Screen:
    """With no size given, an area that holds the page's AOIs and nearly all its gaze."""
    if viewing.page.screen:
        return viewing.page.screen
    boxes, gaze = viewing.page.boxes, viewing.fixations[:, 2:]
    reach = [np.percentile(gaze, 99, axis=0)] if len(gaze) else []
    corner = np.vstack([(320, 240), boxes[:, :2] + boxes[:, 2:], *reach]).max(axis=0)
    return Screen(round(corner[0] * 1.05), round(corner[1] * 1.05))


def sigma_deg(viewing: Viewing) -> float:
    return 0.5 if viewing.page.words else 1.0


def sigma_text(sigma: float, screen: Screen) -> str:
    return f"{sigma:g}°" + ("" if screen.measured else " of an assumed screen")


def add_viewer(document: Document, sitting: Sitting, seen: Sequence[Viewing], name: str) -> None:
    paths = [sitting.pictures.get(one.row["page"]) for one in seen]
    with ThreadPoolExecutor(4) as pool:
        pictures = pool.map(_picture, paths)
        pages = [_page(one) for one in seen]
        for page, picture in zip(pages, pictures, strict=True):
            page["picture"] = picture
    unread = sum(bool(one.row.get("picture")) for one in seen) - sum(
        bool(page["picture"]) for page in pages
    )
    if unread > 0:
        document.paragraph(f"The picture of {unread} page(s) could not be read.", "warn")
    ramp = ", ".join(f"rgb({r:g} {g:g} {b:g} / {a / 255:.2f}) {at:.0%}" for at, r, g, b, a in RAMP)
    data = {"name": name, "simulated": sitting.simulated, "pages": pages}
    document.include("viewer.html", data=data, ramp=ramp)


def _picture(path: Path | None) -> str | None:
    if picture := open_picture(path):
        picture.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX))
        return picture_url(picture, "jpeg")
    return None


def _packed(rows: Floats) -> str:
    return base64.b64encode(rows.astype("<f4").tobytes()).decode()


def _page(viewing: Viewing) -> Row:
    page, fixations, screen = viewing.page, viewing.fixations, screen_of(viewing)
    size = screen.width_px, screen.height_px
    grid = density(size, fixations[:, 2:], viewing.weights, sigma_deg(viewing) * screen.px_per_deg)
    timed = not np.isnan(fixations[:, :2]).any()
    samples = np.empty((0, 3)) if page.samples is None else page.samples
    end_ms = max([page.duration_ms, *(fixations[-1:, :2].sum(axis=1) if timed else [])])
    step_ms = max(_REPLAY_STEP_MS, end_ms / _MOST_REPLAY_SAMPLES)
    thinned = samples[np.diff(samples[:, 0] // step_ms, prepend=-np.inf) > 0]
    return {
        "name": viewing.row["page"],
        "about": " · ".join(str(x) for x in (viewing.task, viewing.row.get("stimulus")) if x),
        "status": viewing.status,
        "result": _result(viewing),
        "size": size,
        "end_ms": float(end_ms) if timed else None,
        "sigma": sigma_text(sigma_deg(viewing), screen),
        "heat": picture_url(heat_layer(grid), "png"),
        "fixations": _packed(fixations),
        "samples": _packed(thinned),
        "step_ms": step_ms,
        "words": page.words,
        "aois": _packed(
            np.column_stack([page.boxes, viewing.target, viewing.prediction, viewing.probability])
        ),
        "clicks": [
            at
            for row in viewing.responses
            if None not in (at := [number(row.get("x_px")), number(row.get("y_px"))])
        ],
        "labels": [_label(viewing, label) for label in viewing.page_labels],
        "responses": [_response(row) for row in viewing.responses if row["value"] is not None],
        "details": _details(viewing),
    }


def _result(viewing: Viewing) -> str:
    """A few words for the list of pages."""
    target, given = viewing.target, viewing.prediction
    if not np.isnan(target + given).all():
        hits, false = (int(((target == truth) & (given == 1)).sum()) for truth in (1, 0))
        return f"{hits}/{int((target == 1).sum())} found, {false} false"
    for label in viewing.page_labels:
        truth = read_value(viewing.row, label["label"])
        if truth is not None and label.get("probability") is not None:
            return "right" if truth == read_value(label, "prediction") else "wrong"
    return ""


def _label(viewing: Viewing, label: Row) -> list[str]:
    given, truth = read_value(label, "prediction"), read_value(viewing.row, label["label"])
    if label.get("probability") is not None:
        text = f"{label['prediction']} ({label['probability']:.0%})"
    elif label.get("low") is not None:
        text = f"{shown(given)} ({shown(label['low'])} to {shown(label.get('high'))})"
    else:
        text = shown(given)
    return [label["label"], text, shown(None) if truth is None else class_name(truth)]


def _response(row: Row) -> list[str]:
    unlisted = "did not know" if row.get("option_1") else row["value"]
    answer = row.get(f"option_{row['value']}") or unlisted
    verdict = {1: "right", 0: "wrong"}.get(row.get("correct", -1), "")
    seconds = None if row.get("rt_ms") is None else row["rt_ms"] / 1000
    return [str(row.get("question") or row["item"]), str(answer), verdict, shown(seconds, ".1f")]


def _details(viewing: Viewing) -> list[tuple[str, str]]:
    samples = viewing.page.samples
    details: dict[str, Any] = {"fixations": len(viewing.fixations)}
    if samples is not None:
        details["loss"] = f"{np.isnan(samples[:, 1]).mean():.1%}"
    for name, value in viewing.row.items():
        hidden = name in _NOT_DETAILS or (name in _ONLY_IF_ANY and not number(value))
        if value is not None and not hidden:
            details[name] = value
    return [(name, str(value)) for name, value in details.items()]
