"""Settings and study tables as people save and type them, and tables as spreadsheets open them."""

import codecs
import csv
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
from PIL import Image

from classify.models.columns import find_classes, read_value
from classify.similarity_ratings import class_means, read_ratings
from classify.study.tables import read_study
from experiment.settings.image_contents import read_contents
from experiment.settings.rig import Rig
from stimuli.images import ImageFolder
from tracker import GazelabError

GAZE = "participant,page,t_ms,x_px,y_px\n"


def saved(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return Path(name)


def study(pages, samples=GAZE + "a,1,0,1,2\n"):
    saved("study/pages.csv", pages)
    saved("study/samples.csv", samples)
    return read_study(Path("study"))


@pytest.mark.parametrize(
    ("listed", "sampled"),
    [
        *(("7", "007"), ("007", "7"), ("7.0", "7"), ("P02", "p02 "), ("P02", "P2")),
        ("Zo\u00eb", "Zoe\u0308"),
    ],
)
def test_an_id_that_one_table_spells_otherwise_keeps_its_gaze(listed, sampled, capsys):
    tables = study(f"participant,page\n{listed},1\na,1\n", f"{GAZE}{sampled},1,0,1,2\na,1,0,1,2\n")
    assert tables["samples"]["participant"].to_list() == [listed, "a"]
    assert f"participant {sampled!r} is taken to be {listed!r}." in capsys.readouterr().out


def test_rows_and_people_that_match_nothing_are_counted(gazelab):
    rows = "a,1,0,1,2\na,,,1,2\na,9,0,1,2\nzed,1,0,1,2\nzed,1,5,1,2\n"
    study("participant,page\na,1\nTotal,1\n", GAZE + rows)
    saved("study/responses.csv", "participant,page,item,value\nA,1,q,1\nzed,1,q,2\n")
    said = gazelab("report", "study", "--out", "out")
    for text in (said, Path("out/index.html").read_text("utf-8")):
        assert "3 row(s) of samples.csv are not used: they are on 2 page(s)" in text
        assert "1 row(s) of responses.csv are not used" in text
        assert "1 participant(s) with no gaze at all" in text and "Total" in text


def test_gazelabs_own_ids_are_exact():
    """As the first release exported three such people, and one more who never saw a page."""
    people = ["P01", "p01", "P01 "]
    pages = "participant,page,samples,invalid_samples\n" + ",s1p01,1,0\n".join([*people, ""])
    tables = study(pages, GAZE + ",s1p01,0,1,2\n".join([*people, ""]) + "P1,,,1,2\n")
    assert tables["pages"]["participant"].to_list() == people
    assert tables["samples"]["participant"].to_list() == [*people, "P1"]


def test_an_export_with_no_gaze_at_all_opens():
    folder = saved("study/pages.csv", "participant,page,samples,invalid_samples\na,1,0,0\n").parent
    assert len(read_study(folder)["pages"]) == 1
    saved("study/pages.csv", "participant,page,samples,invalid_samples\na,1,60,0\n")
    with pytest.raises(GazelabError, match="or fixations"):
        read_study(folder)


def test_ids_that_may_be_two_people_are_never_merged():
    samples = f"{GAZE}a,1,0,1,2\nA,1,0,1,2\n"
    both = study("participant,page\na,1\nA,1\n", samples)
    assert both["samples"]["participant"].to_list() == ["a", "A"]
    with pytest.raises(GazelabError, match="row 3, column participant holds 'A'; the pages"):
        study("participant,page\na,1\n", samples)


def test_a_stray_space_makes_no_second_participant():
    assert set(study("participant,page\na,1\na ,2\n")["pages"]["participant"]) == {"a"}


@pytest.mark.parametrize(
    "pages",
    [
        "participant;page;Score\na;1;1,125\na;2;3,5\na;3;\n",
        'participant,page,score\na,1,"1,125"\na,2,"3,5"\na,3,NA\n',
        "participant, page, SCORE\na, 1, 1.125\na, 2, 3.5\na, 3, \n",
    ],
)
def test_labels_are_the_same_numbers_however_they_are_saved(pages):
    rows = study(pages)["pages"].rows(named=True)
    assert [read_value(row, "score") for row in rows] == [1.125, 3.5, None]
    assert [row["page"] for row in rows] == ["1", "2", "3"]


def test_a_label_that_may_be_thousands_is_named():
    pages = study('participant,page,score\na,1,"1,250"\na,2,980\na,3,12\n')["pages"]
    with pytest.raises(GazelabError, match="score holds '1,250'"):
        find_classes(pages["score"].to_list(), "score", always=False)
    with pytest.raises(GazelabError, match=r"row 2, column score holds '1\.250'"):
        study("participant;page;score;duration_ms\na;1;1.250;80,5\na;2;980;90\n")


def test_a_concept_or_rater_in_another_case_is_the_same():
    header = "rater,item_a,item_b,concept_a,concept_b,main,background\n"
    ratings = read_ratings(saved("r.csv", header + "Bo,a,b,cat,dog,1,1\nBO,a,c,Dog,Cat,3,5\n"))
    assert class_means(ratings).rows() == [("cat", "dog", 2, 3, 2, 1)]


def test_a_picture_is_found_however_its_accents_are_spelled():
    table = saved("pictures/contents.csv", "image,objects\nCaf\u00e9,cup\n")
    Image.new("RGB", (2, 2)).save("pictures/cafe\u0301.png")
    assert list(read_contents(table, ImageFolder(table.parent)).values()) == [["cup"]]


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("width_mm = 531,5", "decimal point"),
        ("width_mm = 531 mm", "without its unit"),
        ("tracker = \u201cmouse\u201d", "straight quotation marks"),
        ("tracker = mouse", "text in quotation marks"),
        ("tracker\xa0= 'mouse'", "no-break space"),
        ("publish = True", "lower case"),
        (r'tracker = "replay://C:\Users\gaze.csv"', "single quotes"),
    ],
)
def test_a_slip_in_typing_toml_is_named(line, fix):
    with pytest.raises(GazelabError, match=f"line 2.*{fix}"):
        Rig.from_file(saved("rig.toml", f"screen_number = 1\r\n{line}\r\n"))


def test_chinese_text_opens_unchanged_in_excel_and_in_programs(gazelab):
    people = ["a", "王芳"]
    pages = "participant,page,said\na,1,=1+1\n王芳,1,看见了\n"
    study(pages, GAZE + "".join(f"{who},1,{t},1,2\n" for who in people for t in (0, 10)))
    gazelab("export", "study", "--out", "out")
    # Excel takes a CSV file for UTF-8 only by this mark.
    assert Path("out/samples.csv").read_bytes().count(codecs.BOM_UTF8) == 1
    assert Path("out/samples.csv").read_bytes().startswith(codecs.BOM_UTF8)
    for name in ("samples.csv", "pages.csv.gz"):
        for read in (pd.read_csv, pl.read_csv):
            assert sorted(set(read(f"out/{name}")["participant"])) == people
    assert read_study(Path("out"))["pages"]["said"].to_list() == ["=1+1", "看见了"]
    cells = [c for row in openpyxl.load_workbook("out/for_spreadsheets.xlsx")["pages"] for c in row]
    assert {"=1+1", "看见了", "王芳"} <= {cell.value for cell in cells if cell.data_type == "s"}


def test_plain_ascii_tables_get_no_mark(gazelab):
    study("participant,page\na,1\n")
    gazelab("export", "study", "--out", "out")
    with Path("out/pages.csv").open(encoding="ascii") as file:
        assert next(csv.DictReader(file))["participant"] == "a"


def test_an_empty_cell_is_named_before_a_session_starts(gazelab):
    header = "\ufeff Passage ;text;question;a;b;c;d;answer\r\n\r\n"
    saved("texts.csv", header + "ferry;The ferry left.;What left?;Ferry;Bus;Tram;Cab;\r\n")
    options = ("--participant", "p", "--tracker", "sim", "--autopilot", "--passages", "texts.csv")
    error = gazelab("run", "reading", *options, fails=True)
    assert "texts.csv, row 3, column answer is empty" in error
    assert not Path("data").exists()


def test_gap_and_samples_are_numbers_only_in_gazelabs_own_pages():
    theirs = study("participant,page,gap,Samples\na,1,1,saliva\na,2,overlap,\n")["pages"]
    assert theirs.select("gap", "Samples").rows() == [("1", "saliva"), ("overlap", None)]
    ours = study("participant,page,gap,samples,invalid_samples,usable\na,1,TRUE,60,2,0\n")["pages"]
    assert ours.row(0) == ("a", "1", 1, 60, 2, 0)
