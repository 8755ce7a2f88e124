"""The sample lines of an ASC file, parsed a whole column at a time."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from tracker.files.vendors.asc_lines import Block

GAZE = [f"{eye}_{name}" for eye in ("left", "right") for name in ("x_px", "y_px", "pupil_au")]
_TARGET = ["target_x", "target_y", "target_distance_mm", "target_flags"]
_FLAGS = re.compile(r"[.A-Z]{3,}")
_BLANKS = bytes.maketrans(b"\t\r\v\f", b"    ")
_MOST_CELLS = 40
# What edf2asc writes for a lost eye when told to give a number in place of a point.
_LOST_PX = 32767


class Layout(NamedTuple):
    eyes: tuple[str, ...]
    extras: tuple[str, ...]
    """The columns after the last pupil."""


def read_samples(lines: pl.DataFrame, blocks: list[Block]) -> pl.DataFrame:
    """The sound ones of `lines` (line, text): line, block, time_ms, `GAZE` and any extras."""
    numbers, texts = lines["line"].to_numpy(), lines["text"]
    firsts = np.searchsorted(numbers, [block.line for block in blocks]).tolist()
    # Blocks that are laid out alike are parsed together, as some files have thousands.
    alike: defaultdict[Layout, list[int]] = defaultdict(list)
    for index, (block, first) in enumerate(zip(blocks, firsts, strict=True)):
        count = (firsts[index + 1] if index + 1 < len(firsts) else len(lines)) - first
        if count and block.eyes:
            alike[_layout(block, texts.slice(first, min(count, 9)).to_list())].append(index)
    block_of = np.searchsorted(firsts, np.arange(len(lines)), side="right") - 1
    lines = lines.hstack([pl.Series("block", block_of, pl.Int64)])
    schema = {"line": pl.UInt32, "block": pl.Int64} | dict.fromkeys(["time_ms", *GAZE], pl.Float64)
    parts = [
        _parse(lines.filter(pl.Series(np.isin(block_of, indices))), layout)
        for layout, indices in alike.items()
    ]
    samples = pl.concat([pl.DataFrame(schema=schema), *parts], how="diagonal")
    return samples.sort("line") if len(parts) > 1 else samples


def _layout(block: Block, first_lines: list[str]) -> Layout:
    """What a block announces is not always what it holds, so its lines decide."""
    typical = sorted((line.split() for line in first_lines), key=len)[len(first_lines) // 2]
    cells = typical[1 + 3 * len(block.eyes) : _MOST_CELLS]
    flags_at = next((at for at, cell in enumerate(cells) if _FLAGS.fullmatch(cell)), len(cells))
    announced = {
        "VEL": [f"{eye}_{axis}_deg_per_s" for eye in block.eyes for axis in "xy"],
        "RES": ["x_px_per_deg", "y_px_per_deg"],
        "INPUT": ["input"],
    }
    names = [name for word, group in announced.items() if word in block.details for name in group]
    if len(names) != flags_at:
        names = [f"extra_{number + 1}" for number in range(flags_at)]
    names += ["flags"][: len(cells) - flags_at]
    if len(cells) - len(names) == len(_TARGET):
        names += _TARGET
    names += [f"extra_{number + 1}" for number in range(len(names), len(cells))]
    return Layout(block.eyes, tuple(names))


def _parse(lines: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    gaze = [name for name in GAZE if name.startswith(layout.eyes)]
    names = ["time_ms", *gaze, *layout.extras, "spare"]
    cells = pl.read_csv(
        _single_spaced(" ".join(names) + "\n" + lines["text"].str.join("\n").item() + "\n"),
        separator=" ",
        quote_char=None,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    number = {name: pl.col(name).cast(pl.Float64, strict=False) for name in ("time_ms", *gaze)}
    sound = pl.all_horizontal(
        number["time_ms"] < 1e12,
        pl.col(names[-2]).is_not_null(),
        pl.col("spare").is_null(),
        *(number[name].is_not_null() | (pl.col(name) == ".") for name in gaze),
    )
    columns = [number["time_ms"]]
    for eye in layout.eyes:
        x_px, y_px, pupil_au = (number[name] for name in gaze if name.startswith(eye))
        seen = (x_px.abs() < _LOST_PX) & (y_px.abs() < _LOST_PX)
        measured = (pupil_au > 0) & pupil_au.is_finite()
        columns += [pl.when(seen).then(x_px), pl.when(seen).then(y_px)]
        columns.append(pl.when(measured).then(pupil_au))
    extras = (pl.when(pl.col(name) != ".").then(name) for name in layout.extras)
    table = cells.hstack([lines["line"], lines["block"]]).lazy()
    parsed = table.select("line", "block", *columns, *extras, sound=sound)
    return parsed.collect(engine="in-memory").filter("sound").drop("sound")


def _single_spaced(text: str) -> bytes:
    codes = np.frombuffer(text.encode().translate(_BLANKS), np.uint8)
    kept = codes != ord(" ")
    kept[1:] |= kept[:-1]
    return bytes(codes[kept].data)
