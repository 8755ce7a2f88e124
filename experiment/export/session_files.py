"""What a session adds to an export beside its tables: pictures, models and the device's fields."""

import hashlib
import json
import shutil
from pathlib import Path

import polars as pl

from experiment.export.sources import MODELS, START_FORMAT, starting_point
from experiment.export.table_files import pack
from experiment.export.tables import PartData, SessionTables

PICTURES = "pictures"
DEVICE_SAMPLES = "device_samples"
_BLOCK_BYTES = 4_000_000
"""Small blocks reuse their memory, which is faster than asking the system for more."""


def copy_pictures_and_models(session: SessionTables, out: Path, stem: str) -> pl.DataFrame:
    """Returns the session's pages, pointing at the copies."""
    pages, folder = session.pages, out / PICTURES / stem
    for picture in session.pictures:
        target = folder / picture.name
        if picture.name.startswith("validation"):
            target = target.with_stem(f"{picture.parent.name}-{picture.stem}")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(picture, target)
    if "picture" in pages.columns:
        whole = pl.col("page").is_in(list(session.page_pictures))
        copy = f"{PICTURES}/{stem}/" + pl.col("picture")
        pages = pages.with_columns(picture=pl.when(whole).then(copy))
    if credits := session.session.header.get("credits"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "credits.txt").write_text("\n".join(credits) + "\n", "utf-8")

    start = starting_point(session.session)
    if start and all(map(session.is_sound, start.models)):
        (out / MODELS).mkdir(exist_ok=True)
        names = []
        for path in start.models:
            content = path.read_bytes()
            names.append(f"{hashlib.sha256(content).hexdigest()[:16]}.json")
            (out / MODELS / names[-1]).write_bytes(content)
        saved = {"format": START_FORMAT, **start._asdict(), "models": names}
        (out / MODELS / f"{stem}.json").write_text(json.dumps(saved), "utf-8")
        pages = pages.with_columns(models=pl.lit(f"{stem}.json"))
    return pages


def write_device_samples(session: SessionTables, out: Path, stem: str, formulas: bool) -> None:
    """`formulas` says that the ID or a marker, which some devices echo, looks like one."""
    files = [(part, text) for part in session.parts for text in part.part.recording.device_fields()]
    if not files:
        return
    path = out / DEVICE_SAMPLES / f"{stem}.csv"
    path.parent.mkdir(exist_ok=True)
    if len(files) == 1 and b'"' not in files[0][1] and not session.damage:
        part, text = files[0]
        _stamp_lines(session, part.times_by_row(), text, path)
    else:
        fields = pl.concat((_timed(part, text) for part, text in files), how="diagonal")
        session.stamp(fields.sort("session_ms", maintain_order=True)).write_csv(path)
    if formulas or any(b"=" in text for _, text in files):
        pack(path)


def _timed(part: PartData, text: bytes) -> pl.DataFrame:
    """Rows whose own sample is not in the recording are left out."""
    fields = pl.read_csv(
        text, infer_schema=False, truncate_ragged_lines=True, encoding="utf8-lossy"
    )
    rows, session_ms = (
        fields.drop_in_place("sample").cast(pl.Int64, strict=False),
        part.times_by_row(),
    )
    kept = rows.is_between(0, len(session_ms) - 1)
    timed = fields.filter(kept).insert_column(0, session_ms.gather(rows.filter(kept)))
    return timed.drop_nulls("session_ms")


def _stamp_lines(session: SessionTables, session_ms: pl.Series, text: bytes, path: Path) -> None:
    """These are most of a session's bytes. Without quotes, a row's cells need not be parsed."""
    start = text.index(b"\n") + 1
    names = text[:start].decode().rstrip().partition(",")[2]
    one = session.stamp(pl.DataFrame({"session_ms": [0.0]}))
    who = one.select("participant").write_csv(include_header=False).removesuffix("\n")
    with path.open("wb") as file:
        file.write(f"participant,session_ms,{names},session,simulated\n".encode())
        while start < len(text):
            end = text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(text)
            lines = pl.read_lines(text[start:end]).to_series().str.splitn(",", 2).struct.unnest()
            rows = lines["field_0"].cast(pl.Int64)
            kept = rows < len(session_ms)
            table = lines.filter(kept).select(
                pl.lit(who).alias("participant"),
                session_ms.gather(rows.filter(kept)).alias("session_ms"),
                "field_1",
                *(pl.lit(one[name][0]).alias(name) for name in ("session", "simulated")),
            )
            table.write_csv(file, include_header=False, quote_style="never")
            start = end
