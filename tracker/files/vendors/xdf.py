"""XDF, as LabRecorder writes it: one gaze stream, and any streams of markers."""

import logging
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tracker.devices.lsl.channels import Channel, Stream, map_channels
from tracker.errors import GazelabError, TrackerError, reason
from tracker.files.table import LIMIT_MB
from tracker.files.text import check_size
from tracker.files.vendors.contents import Contents, from_readings
from tracker.files.vendors.marked_trials import marked_trials
from tracker.screen import Screen

Node = dict[str, Any]


def read(path: Path, screen: Screen) -> Contents:
    streams, notes = _load(path)
    texts = [s for s in streams if _text(s["info"], "channel_format") == "string"]
    numeric = [s for s in streams if _text(s["info"], "channel_format") != "string"]
    numeric.sort(key=lambda s: "gaze" not in (_describe(s).type + _describe(s).name).lower())
    refusals = []
    for gaze in (stream for stream in numeric if len(stream["time_stamps"])):
        try:
            to_reading = map_channels(_describe(gaze), screen)
            break
        except TrackerError as error:
            refusals.append(_describe(gaze))
            cause = error
    else:
        if not refusals:
            raise GazelabError(f"{path} holds no samples; record it with the gaze stream ticked.")
        labels = ", ".join(channel.label or "unnamed" for channel in refusals[0].channels)
        raise GazelabError(
            f"{path} has no stream with gaze on a screen ({refusals[0].name} has the channels "
            f"{labels}); record a stream with ScreenX and ScreenY channels."
        ) from cause

    values, times_s = gaze["time_series"], gaze["time_stamps"]
    samples = from_readings(map(to_reading, values.tolist(), times_s.tolist()), screen)
    # The markers are on LSL's clock, even where a channel has the device's own.
    samples = samples.with_columns(session_ms=pl.Series(times_s * 1000))
    labels_seen: dict[str, Any] = {}
    for number, (channel, column) in enumerate(
        zip(_describe(gaze).channels, values.T, strict=True)
    ):
        fresh = channel.label and channel.label not in labels_seen
        labels_seen[channel.label if fresh else f"channel_{number}"] = column
    fields = pl.DataFrame(labels_seen, nan_to_null=True)

    coded = [s for s in numeric if s is not gaze and "marker" in _describe(s).type.lower()]
    markers = pl.DataFrame(
        [
            (1000 * time_s, " ".join(map(str, row)), _describe(stream).name)
            for stream in texts + coded
            for time_s, row in zip(stream["time_stamps"], stream["time_series"], strict=True)
        ],
        {"session_ms": pl.Float64, "text": pl.String, "stream": pl.String},
        orient="row",
    ).sort("session_ms", maintain_order=True)
    if others := [_describe(s).name for s in numeric if not any(s is u for u in (gaze, *coded))]:
        notes.append(f"Took gaze from {_describe(gaze).name}, and left out {', '.join(others)}.")
    order = np.argsort(times_s, kind="stable")
    events = {"markers": markers}
    return Contents(
        "lsl", samples[order], fields[order], events, marked_trials(markers), None, notes
    )


def _load(path: Path) -> tuple[list[Node], list[str]]:
    import pyxdf

    check_size(path, LIMIT_MB)
    # pyxdf skips damaged chunks, and says so only in its log.
    log, logger = BufferingHandler(1000), logging.getLogger("pyxdf")
    log.setLevel(logging.ERROR)
    logger.addHandler(log)
    try:
        # Smoothing the times would rest on the nominal rate, which is often wrong.
        streams, _ = pyxdf.load_xdf(str(path), dejitter_timestamps=False)
    except Exception as error:  # pyxdf passes on whatever its parsers raise.
        raise GazelabError(
            f"{path} cannot be read as XDF ({reason(error)[:120]}); copy it again from its source."
        ) from error
    finally:
        logger.removeHandler(log)
    return streams, ["Parts of the file are damaged, and were left out."] if log.buffer else []


def _child(node: Node | None, name: str) -> Any:
    return node[name][0] if isinstance(node, dict) and node.get(name) else None


def _text(node: Node | None, name: str) -> str:
    return str(_child(node, name) or "").strip()


def _describe(stream: Node) -> Stream:
    info = stream["info"]
    listed = (_child(_child(info, "desc"), "channels") or {}).get("channel", [])
    count = int(_text(info, "channel_count"))
    tags = ("label", "type", "eye", "unit", "coordinate_system")
    nodes = (listed + [None] * count)[:count]
    channels = [Channel(*(_text(node, tag) for tag in tags)) for node in nodes]
    return Stream(_text(info, "name"), _text(info, "type"), _text(info, "source_id"), channels)
