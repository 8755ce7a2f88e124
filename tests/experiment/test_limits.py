"""Input past a limit is refused by name. Limits too large to reach cheaply are lowered."""

import gzip
import re
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from PIL import Image

from classify.models.files import load_model
from classify.study.tables import read_any_table
from experiment.settings.rig import Rig
from stimuli import StimulusError
from stimuli.images import open_image
from tracker import GazelabError, Screen
from tracker.files.table import read_table
from tracker.files.text import read_text
from tracker.files.vendors import read_vendor_file
from tracker.recording.reader import read_entries

READERS = {
    "t.csv": lambda path: read_table(path, ["a"]),
    "t.xlsx": lambda path: read_table(path, ["a"]),
    "t.parquet": lambda path: read_any_table(path, ["a"], []),
    "rig.toml": Rig.from_file,
    "model.json": load_model,
    "log.jsonl": read_entries,
    "t.xdf": lambda path: read_vendor_file(path, Screen(800, 600)),
    "t.asc": lambda path: read_vendor_file(path, Screen(800, 600)),
    "t.png": lambda path: open_image(path, 100),
}


def refused(name, message):
    with pytest.raises((GazelabError, StimulusError), match=f"{re.escape(name)}.*{message}"):
        READERS[name](Path(name))


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("t.csv", "tracker.files.table.LIMIT_MB"),
        ("t.parquet", "classify.study.tables.LIMIT_MB"),
        ("t.xdf", "tracker.files.vendors.xdf.LIMIT_MB"),
        ("model.json", "tracker.recording.reader.JSON_LIMIT_MB"),
        ("log.jsonl", "tracker.recording.lines.JSON_LIMIT_MB"),
        ("t.png", "stimuli.images.LIMIT_MB"),
    ],
)
def test_a_file_past_its_size(monkeypatch, name, limit):
    monkeypatch.setattr(limit, 1)
    Path(name).write_bytes(b"XDF:".ljust(1_000_001))
    refused(name, "limit of 1 MB")


SHAPES = {
    "endless line": ("t.csv", lambda: "a\n" + "x" * 8_000_000, "line longer"),
    "endless asc line": ("t.asc", lambda: "MSG 1 " + "x" * 8_000_000, "line longer"),
    "million columns": ("t.csv", lambda: "a" + ",b" * 1_000_000, "20,000 columns"),
    "long header": ("t.csv", lambda: "a" + f",{'b' * 999}" * 1001, "header longer"),
    "blank rows": ("t.csv", lambda: "a" + "," * 999 + "\n" * 30_000, "blank or short rows"),
    "toml brackets": ("rig.toml", lambda: "a = " + "[" * 100_000, "nested too deeply"),
    "toml dots": ("rig.toml", lambda: "a." * 400_000 + "a = 1", "nested too deeply"),
    "toml digits": ("rig.toml", lambda: "a = " + "1" * 100_000, "not valid TOML"),
    "toml size": ("rig.toml", lambda: "\n" * 1_000_001, "limit of 1 MB"),
    "model brackets": ("model.json", lambda: "[" * 1_000_000, "damaged"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_file_of_an_extreme_shape(shape):
    name, text, message = SHAPES[shape]
    Path(name).write_bytes(text().encode())
    refused(name, message)


@pytest.mark.parametrize("line", ["[" * 1_000_000, "1"], ids=["brackets", "no entry"])
def test_a_log_line_of_an_extreme_shape_costs_only_itself(line):
    Path("log.jsonl").write_bytes(f'{line}\n{{"kind": "end", "t_s": 1}}\n'.encode())
    assert [entry["kind"] for entry in read_entries(Path("log.jsonl"))] == ["end"]


def test_a_packed_file_is_measured_before_much_of_it_is_kept(monkeypatch):
    monkeypatch.setattr("tracker.files.text._UNCOUNTED_MB", 4)
    # Its second block would be refused as one line, if it were read.
    Path("t.gz").write_bytes(gzip.compress(b"\n" + b"0" * 21_000_000, 1))
    with pytest.raises(GazelabError, match="larger than the limit of 20 MB"):
        read_text(Path("t.gz"), limit_mb=20)


def test_a_workbook_that_spans_or_unpacks_to_too_much(monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["A5000"] = "a"
    book.save("t.xlsx")
    monkeypatch.setattr("tracker.files.sheets.LIMIT_CELLS", 1000)
    refused("t.xlsx", "1,000 cells")
    monkeypatch.setattr("tracker.files.sheets.LIMIT_MB", 0.001)
    refused("t.xlsx", "unpacks to more")


def test_parquet_of_too_many_cells(monkeypatch):
    pl.DataFrame({"a": range(501), "b": 0}).write_parquet("t.parquet")
    monkeypatch.setattr("classify.study.tables.LIMIT_PARQUET_CELLS", 1000)
    refused("t.parquet", "1,000 cells")


def test_an_image_of_too_many_pixels():
    Image.new("1", (9000, 9000)).save("t.png")
    refused("t.png", "80 megapixels")
