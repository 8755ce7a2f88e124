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
from experiment.export import pieces, study, workbook
from experiment.session.notes import add_note
from experiment.session.stored import Session, session_folders
from tests.helpers import table
from tests.sessions import edit_header, unseal

FORMATS = ["tables", "parquet", "xlsx", "bids"]


def sessions_named(simulated_study, *ids):
    """Copies of the simulated sessions, under these IDs."""
    for number, who in enumerate(ids):
        source = session_folders(simulated_study / "sessions")[number]
        edit_header(Path(shutil.copytree(source, f"data/{number}")), participant=who)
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
    unseal(path)
    add_note(Session(path), "has a migraine")
    today = date.today()
    notices = [
        {"kind": "marker", "text": f"MARIA QUIST on {today:%d/%m/%Y}, Maria-Quist_{today}"},
        {"kind": "marker", "text": "Solveig sneezed"},
        {"kind": "lost", "reason": f"C:/Maria Quist/{today}.csv has a migraine"},
        {"kind": "warning", "message": f"Maria Quist {today}"},
    ]
    with (path / "part-1" / "notices.jsonl").open("a") as file:
        file.writelines(json.dumps(notice | {"t_s": 40.0}) + "\n" for notice in notices)
    (path / "part-1" / "device-1.csv").write_text(f"sample,USER\n0,Maria Quist {today}\n")
    answer = {"kind": "response", "t_s": 41.0, "page": None, "item": "name", "value": "Solveig"}
    columns = {"kind": "page_columns", "t_s": 41.0, "page": "s1p01", "columns": {"say": "Solveig"}}
    with (path / "part-1" / "log.jsonl").open("a") as file:
        file.writelines(json.dumps(event) + "\n" for event in (answer, columns))
    assert main(["export", str(folder / "data"), "--out", str(folder / "tables")]) == 0
    pages = table(folder / "tables", "pages")
    extra = {"comment": "migraine", "file": f"Maria Quist/{today:%Y%m%d}.edf", "at": 1799068669}
    extra |= {"First Name": "Solveig", "E-mail": "solveig@example.org", "DateOfBirth": 1799068669}
    # Names that gazelab uses too, in other tables or scenarios.
    extra |= dict.fromkeys(["SessionNotes", "notes", "source", "answer", "text"], "Solveig")
    extra |= {"usable": 0, "unusable_because": "eyes lost; Solveig sneezed"}
    extra |= {"day": f"{today:%Y%m%d}", "protocol": "solveig", "rating_by_Maria Quist": 3}
    pages.with_columns(**{k: pl.lit(v) for k, v in extra.items()}).write_csv(
        folder / "tables" / "pages.csv"
    )
    (folder / "tables" / "Maria Quist.csv").write_text("consent\nMaria Quist\n")
    (folder / "tables" / "Solveig.csv").write_text("participant,town\nMaria Quist,Solveig\n")
    for place in (folder / "tables" / "pictures" / "session-001", path / "part-1"):
        (place / "solveig.png").write_bytes(b"a portrait")
    return folder


@pytest.mark.parametrize("source", ["data", "tables"])
@pytest.mark.parametrize("kind", FORMATS)
def test_pseudonymised_output_holds_no_id_note_or_date(gazelab, personal, source, kind):
    gazelab("export", personal / source, "--out", "out", "--format", kind, "--pseudonymise")
    dates = [f"{date.today():{style}}" for style in ("%Y-%m-%d", "%d/%m/%Y", "%Y%m%d")]
    words = ["maria", "quist", "solveig", "migraine", "1799068669"]
    telling = re.compile("|".join([*words, *dates]).encode())
    assert telling.search(b"".join(contents(personal / "tables").values()).lower())
    files = contents("out")
    assert files and not [
        name for name, data in files.items() if telling.search((name.encode() + data).lower())
    ]


@pytest.mark.parametrize("kind", FORMATS)
def test_what_was_left_out_is_listed_in_the_terminal_and_in_the_export(gazelab, personal, kind):
    said = gazelab("export", personal / "tables", "--out", "o", "--format", kind, "--pseudonymise")
    (listed,) = Path("o").rglob("*left_out.txt")
    for text in (said, listed.read_text("utf-8")):
        assert "pages (DateOfBirth, E-mail, First Name, SessionNotes, " in text
        assert "markers (text)" in text and "notes" in text.partition("Tables left out:")[2]
    assert "solveig" in said


def test_workers_say_what_they_left_out(gazelab, simulated_study, monkeypatch):
    monkeypatch.setattr(study, "PARALLEL_FROM_SAMPLES", 0)
    said = gazelab("export", simulated_study / "sessions", "--out", "out", "--pseudonymise")
    assert "log (details)" in said


@pytest.mark.parametrize("protocol", ["image-search", "reading", "viewing-tasks", "image-ratings"])
def test_pseudonymising_keeps_all_that_a_built_in_scenario_measures(gazelab, protocol):
    gazelab("simulate", protocol, "--participants", 1, "--pages", 4, "--data", "data")
    gazelab("export", "data", "--out", "named")
    for source in ("data", "named"):
        gazelab("export", source, "--out", f"{source}-hidden", "--pseudonymise")
        for name in set(table("named", "dictionary")["table"]) - {"notes"}:
            differing = pl.exclude("participant", "details", "device_s", "reason", "notes")
            named, hidden = (
                table(f, name).select(differing) for f in ("named", f"{source}-hidden")
            )
            assert hidden.equals(named), name


def own_tables(pages, fixations=None):
    rows = [row.split(",")[:2] for row in pages.splitlines()[1:]]
    gaze = "".join(f"{who},{page},5,5\n" for who, page in rows)
    Path("own").mkdir()
    Path("own/pages.csv").write_text(pages, "utf-8")
    Path("own/fixations.csv").write_text(
        fixations or "participant,page,x_px,y_px\n" + gaze, "utf-8"
    )


def test_a_labs_columns_stay_only_if_they_are_design_or_asked_for(gazelab):
    header = "participant,page,stimulus,condition,Difficulty,Partner,town\n"
    own_tables(header + "Ann,1,Ann_face,easy,2,Bob,Umeå\nBob,1,house,hard,5,Ann,Luleå\n")
    Path("own/people.csv").write_text("participant,age,street\nAnn,31,A\nBob,45,B\nCy,9,C\n")
    hide = ("export", "own", "--pseudonymise", "--out")
    gazelab(*hide, "plain")
    assert not {"Difficulty", "Partner", "town"} & set(table("plain", "pages").columns)
    assert sorted(table("plain", "pages")["condition"]) == ["easy", "hard"]
    said = gazelab(
        *hide, "more", "--keep", "difficulty", "--keep", "pages.Partner", "--keep", "age"
    )
    assert "Kept, as --keep asks: pages (Difficulty, Partner); people (age)." in said
    ann, bob = table("more", "pages").sort("Difficulty").rows(named=True)
    assert (ann["stimulus"], ann["Partner"]) == (f"{ann['participant']}_face", bob["participant"])
    people = table("more", "people").sort("age")
    assert people.rows() == [(ann["participant"], 31), (bob["participant"], 45)]
    gazelab(*hide, "all", "--keep", "people.*")
    assert table("all", "people").columns == ["participant", "age", "street"]
    assert "--keep names dificulty" in gazelab(*hide, "slip", "--keep", "dificulty", fails=True)
    assert not list(Path("slip").glob("*"))
    assert "--pseudonymise" in gazelab("export", "own", "--out", "o", "--keep", "age", fails=True)


@pytest.mark.parametrize("names", [("mia_2024-01-31", "leo_2024-02-01"), ("17", "18")])
def test_pages_named_after_people_or_days_are_numbered(gazelab, names):
    own_tables(f"participant,page,order\n17,{names[0]},20240131\n18,{names[1]},20240201\n")
    gazelab("export", "own", "--out", "out", "--pseudonymise")
    assert "order" not in table("out", "pages").columns
    for name in ("pages", "fixations"):
        assert table("out", name)["page"].to_list() == ["page-1", "page-2"]


def test_gazelabs_own_reasons_stay(gazelab):
    own_tables("participant,page,complete,wrong_task\na,1,0,1\n")
    gazelab("export", "own", "--out", "out", "--pseudonymise")
    assert table("out", "pages")["unusable_because"][0] == "cut short; flagged as the wrong task"


def test_sample_times_that_tell_the_date_are_refused(gazelab):
    own_tables("participant,page\na,1\n")
    Path("own/samples.csv").write_text("participant,page,t_ms,x_px,y_px\na,1,1799068669000,1,1\n")
    assert "--keep t_ms" in gazelab("export", "own", "--out", "o", "--pseudonymise", fails=True)


def test_a_pseudonymised_table_study_can_be_trained_on(gazelab):
    gazelab("simulate", "reading", "--participants", 2, "--pages", 8, "--data", "data")
    gazelab("export", "data", "--out", "named")
    Path("own").mkdir()
    pages = table("named", "pages").select("participant", "page", "condition", "^screen_._px$")
    pages.write_csv("own/pages.csv")
    shutil.copy("named/fixations.csv", "own")
    gazelab("export", "own", "--out", "out", "--pseudonymise")
    gazelab("train", "out", "--label", "condition", "--out", "model.json")
    gazelab("predict", "model.json", "out", "--out", "labels.csv")
    assert len(table(".", "labels")) == len(pages)


RATINGS = "rater,item_a,item_b,concept_a,concept_b,main,background,participant\n"


@pytest.mark.parametrize("options", [[], ["--pseudonymise"]])
def test_a_fault_in_the_ratings_costs_only_itself(gazelab, options):
    own_tables("participant,page\na,1\n")
    Path("own/similarity_ratings.csv").write_text(RATINGS + "r,a,b,c,d,1,,Mia\nr,a,b,c,d,2,3,Mia\n")
    said = gazelab("export", "own", "--out", "out", *options)
    assert "Left out 1 of 2 similarity ratings" in said and "row 2, column background" in said
    ratings = table("out", "similarity_ratings")
    assert ratings["main"].to_list() == [2] and len(table("out", "fixations")) == 1
    assert ("participant" in ratings.columns) == (not options)
    Path("own/similarity_ratings.csv").write_text("nothing of the kind\n")
    assert "Left out similarity_ratings" in gazelab("export", "own", "--out", "rest", *options)
    assert len(table("rest", "fixations")) == 1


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
def test_a_session_that_fails_late_leaves_nothing_behind(
    gazelab, simulated_study, kind, monkeypatch
):
    sessions_named(simulated_study, "sound", "broken")

    def keep(tables, *rest, real=pieces._keep):
        real(tables, *rest)
        if "broken" in tables["pages"]["participant"]:
            raise ValueError("a fault that nobody foresaw")

    monkeypatch.setattr(pieces, "_keep", keep)
    assert str(Path("data/1")) in gazelab(
        "export", "data", "--out", "o", "--format", kind, fails=True
    )
    files = {name: data for name, data in contents("o").items() if ".gazelab-" not in name}
    everything = b"".join(name.encode() + data for name, data in files.items())
    # The one mention is its row of the damage table.
    assert b"sound" in everything and everything.count(b"broken") == 1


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
