"""Parquet, workbooks, annotations and pseudonyms, and what all formats share."""

import gzip
import json
import re
import shutil
import zipfile
from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pymovements
import pytest

from classify.study.tables import read_study
from experiment.cli import main
from experiment.export import study, workbook
from experiment.session.notes import add_note
from experiment.session.stored import Session, session_folders
from tests.helpers import table

FORMATS = ["tables", "parquet", "xlsx", "bids"]


def sessions_named(simulated_study, *ids):
    """Copies of the simulated sessions, under these IDs."""
    for number, who in enumerate(ids):
        source = session_folders(simulated_study / "sessions")[number]
        header = Path(shutil.copytree(source, f"data/{number}"), "session.json")
        header.write_text(json.dumps(json.loads(header.read_text()) | {"participant": who}))
    return [Session(path) for path in session_folders(Path("data"))]


def contents(folder):
    """Every file's bytes by name, unpacked."""
    found = {}
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        data = path.read_bytes()
        if path.suffix == ".gz":
            data = data[:10] + gzip.decompress(data)
        elif path.suffix == ".parquet":
            data = pl.read_parquet(path).write_csv().encode()
        elif path.suffix == ".xlsx":
            with zipfile.ZipFile(path) as book:
                data = b"".join(map(book.read, book.namelist()))
        found[path.relative_to(folder).as_posix()] = data
    return found


def test_parquet_is_the_same_study_and_gives_the_live_labels(gazelab, simulated_study):
    tables = simulated_study / "tables"
    gazelab("export", simulated_study / "sessions", "--out", "out", "--format", "parquet")
    for name in set(table("out", "dictionary")["table"]):
        ours, csv = pd.read_parquet(f"out/{name}.parquet"), pd.read_csv(tables / f"{name}.csv")
        assert (list(ours.columns), len(ours)) == (list(csv.columns), len(csv))
    for name in ("pages", "aois"):
        assert read_study(Path("out"))[name].equals(read_study(tables)[name])
    gazelab("predict", "session", "out", "--out", "labels.csv")
    assert table(".", "labels").equals(table(tables, "labels"))
    gazelab("export", "out", "--out", "again")
    for name in ("samples", "fixations", "responses", "annotations"):
        assert table("again", name).equals(table(tables, name))


def test_a_bad_parquet_file_is_named(gazelab):
    Path("study").mkdir()
    pl.DataFrame({"participant": [1], "page": [1]}).write_parquet("study/pages.parquet")
    Path("study/samples.parquet").write_text("half a download")
    assert "samples.parquet cannot be read" in gazelab("export", "study", "--out", "o", fails=True)


def test_samples_open_in_pymovements(simulated_study):
    gaze = pymovements.gaze.from_csv(
        simulated_study / "tables" / "samples.csv",
        time_column="session_ms",
        time_unit="ms",
        pixel_columns=["x_px", "y_px"],
        read_csv_kwargs={"infer_schema_length": None},
    )
    ours = table(simulated_study / "tables", "samples")
    assert gaze.samples["pixel"].list.first().to_list() == ours["x_px"].to_list()


def test_a_workbook_keeps_text_as_text_and_every_row(gazelab, simulated_study, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 300)
    notes = ["=1+1", "@SUM(A1)", " 007", "<r>&</r>", "https://example.org", "{=A1}", "a\nb"]
    for note in notes:
        add_note(sessions_named(simulated_study, *["=A1", "007"] * (note == notes[0]))[0], note)
    gazelab("export", "data", "--out", "out", "--format", "xlsx")
    book = openpyxl.load_workbook("out/study.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    sheets = pd.read_excel("out/study.xlsx", None, dtype=object)
    assert "samples" not in sheets and sheets["dictionary"]["meaning"].notna().all()
    assert list(sheets["notes"]["text"]) == notes
    assert list(sheets["sessions"]["participant"]) == ["007", "=A1"]
    live = table(simulated_study / "tables", "labels").filter(pl.col("participant") < "sim03")
    split = pd.concat([sheets["labels"], sheets["labels 2"]])
    assert sorted(split["probability"]) == sorted(live["probability"])


def test_csv_is_exact_and_no_spreadsheet_is_offered_a_formula(gazelab, simulated_study):
    add_note(sessions_named(simulated_study, "007")[0], "=1+1")
    assert "notes.csv.gz" in gazelab("export", "data", "--out", "out")
    assert not Path("out/notes.csv").exists()
    assert list(pd.read_csv("out/notes.csv.gz")["text"]) == ["=1+1"]
    assert set(pd.read_csv("out/pages.csv", dtype=str)["participant"]) == {"007"}
    assert openpyxl.load_workbook("out/for_spreadsheets.xlsx")["pages"]["A2"].value == "007"

    shutil.rmtree("data")
    sessions_named(simulated_study, "=1+1")
    gazelab("export", "data", "--out", "packed")
    assert not [path for path in Path("packed").rglob("*.csv") if b"=1+1" in path.read_bytes()]
    assert set(read_study(Path("packed"))["samples"]["participant"]) == {"=1+1"}


def test_annotations_rank_targets_first_without_reading_the_truth(gazelab, simulated_study):
    tables = simulated_study / "tables"
    pooled = table(tables, "annotations")
    holds = pooled["item"].str.split("/").list.first() == pooled["concept"]
    assert pooled.filter(holds)["probability"].mean() > 2 * pooled["probability"].median()
    assert pooled["showings"].sum() == len(table(tables, "annotation_evidence"))
    shutil.copytree(tables, "blind")
    table(tables, "aois").drop("target", "concept", "giveaway").write_csv("blind/aois.csv")
    gazelab("export", "blind", "--out", "out")
    assert table("out", "annotations").equals(pooled)


@pytest.fixture(scope="module")
def personal(tmp_path_factory, simulated_study):
    """Sessions and their tables, with an ID and today's date wherever they can get."""
    folder = tmp_path_factory.mktemp("personal")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        (session,) = sessions_named(simulated_study, "Maria Quist")
    path = folder / session.path
    add_note(Session(path), "has a migraine")
    today = date.today()
    notices = [
        {"kind": "marker", "text": f"MARIA QUIST on {today:%d/%m/%Y}, Maria-Quist_{today}"},
        {"kind": "lost", "reason": f"C:/Maria Quist/{today}.csv has a migraine"},
        {"kind": "warning", "message": f"Maria Quist {today}"},
    ]
    with (path / "part-1" / "notices.jsonl").open("a") as file:
        file.writelines(json.dumps(notice | {"t_s": 40.0}) + "\n" for notice in notices)
    (path / "part-1" / "device-1.csv").write_text(f"sample,USER\n0,Maria Quist {today}\n")
    assert main(["export", str(folder / "data"), "--out", str(folder / "tables")]) == 0
    pages = table(folder / "tables", "pages")
    extra = {"comment": "migraine", "file": f"Maria Quist/{today:%Y%m%d}.edf", "at": 1799068669}
    pages.with_columns(**{k: pl.lit(v) for k, v in extra.items()}).write_csv(
        folder / "tables" / "pages.csv"
    )
    (folder / "tables" / "Maria Quist.csv").write_text("consent\nMaria Quist\n")
    return folder


@pytest.mark.parametrize("source", ["data", "tables"])
@pytest.mark.parametrize("kind", FORMATS)
def test_pseudonymised_output_holds_no_id_note_or_date(gazelab, personal, source, kind):
    gazelab("export", personal / source, "--out", "out", "--format", kind, "--pseudonymise")
    dates = [f"{date.today():{style}}" for style in ("%Y-%m-%d", "%d/%m/%Y", "%Y%m%d")]
    telling = re.compile("|".join(["maria", "quist", "migraine", "1799068669", *dates]).encode())
    assert telling.search(b"".join(contents(personal / "tables").values()).lower())
    files = contents("out")
    assert files and not [
        name for name, data in files.items() if telling.search((name.encode() + data).lower())
    ]


def test_pseudonyms_are_stable_and_change_no_result(gazelab, simulated_study):
    sessions_named(simulated_study, "next", "target")  # words that the tables hold anyway
    gazelab("export", "data", "--out", "both", "--pseudonymise")
    gazelab("export", "data/1", "--out", "one", "--pseudonymise")
    one, both = (set(table(out, "pages")["participant"]) for out in ("one", "both"))
    assert one < both
    gazelab("predict", "session", "both", "--out", "labels.csv")
    assert table(".", "labels").equals(table("both", "labels"))
    assert "next" in table("both", "responses")["item"]
    gazelab("export", "data", "--out", "named")
    gazelab("export", "named", "--out", "later", "--pseudonymise")
    assert table("later", "labels").equals(table("both", "labels"))
    assert table("later", "responses").equals(table("both", "responses"))


def test_columns_come_in_one_order_whichever_session_is_first(gazelab, simulated_study):
    headers = []
    for ids in ("ab", "ba"):
        sessions_named(simulated_study, *ids)
        gazelab("export", "data", "--out", ids)
        headers.append(
            {path.name: table(ids, path.name).columns for path in Path(ids).glob("*.csv")}
        )
        shutil.rmtree("data")
    assert headers[0] == headers[1]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_session_that_fails_late_leaves_nothing_behind(gazelab, simulated_study, kind):
    sessions_named(simulated_study, "sound", "broken")
    with Path("data/1/part-1/log.jsonl").open("a") as log:
        log.write('{"kind": "validation", "t_s": 9999}\n')
    assert str(Path("data/1")) in gazelab(
        "export", "data", "--out", "o", "--format", kind, fails=True
    )
    everything = b"".join(name.encode() + data for name, data in contents("o").items())
    assert b"sound" in everything and b"broken" not in everything


def test_workers_give_the_same_files(gazelab, simulated_study, monkeypatch):
    monkeypatch.setattr(study, "PARALLEL_FROM_SAMPLES", 0)
    Path("experiment.py").write_text("raise SystemExit('a lab of its own')")
    gazelab("export", simulated_study / "sessions", "--out", "out")
    assert contents("out") == contents(simulated_study / "tables")


def test_simulated_rows_between_pages_stay_out_too(gazelab, simulated_study):
    shutil.copytree(simulated_study / "tables", "mixed")
    for name in ("pages", "samples", "responses"):
        rows = table("mixed", name)
        flag = (pl.col("participant") != "sim01").cast(int)
        rows.with_columns(simulated=flag).write_csv(f"mixed/{name}.csv")
    assert "Left out" in gazelab("export", "mixed", "--out", "out")
    for name in ("pages", "samples", "responses"):
        assert set(table("out", name)["participant"]) == {"sim01"}
    assert [path.name for path in Path("out/pictures").iterdir()] == ["session-001"]


@pytest.mark.parametrize("marker", ["plain", '"a, b"'])
def test_device_fields_keep_their_text_and_gain_their_time(gazelab, simulated_study, marker):
    sessions_named(simulated_study, 'a "b", c')
    rows = f"sample,X,USER\r\n0,0.50000,{marker}\r\n3,-1,\r\n99999999,1,\r\n"
    Path("data/0/part-1/device-1.csv").write_bytes(rows.encode())
    gazelab("export", "data", "--out", "out")
    fields = pl.read_csv("out/device_samples/session-001.csv", infer_schema=False)
    times = table("out", "samples")["session_ms"].cast(pl.String)
    assert fields.select("participant", "session_ms", "X", "USER").rows() == [
        ('a "b", c', times[0], "0.50000", marker.strip('"')),
        ('a "b", c', times[3], "-1", None),
    ]
