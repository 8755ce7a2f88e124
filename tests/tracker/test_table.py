import gzip
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker import GazelabError
from tracker.files.table import read_table
from tracker.files.text import read_text

CLEAN = "id,x_px\n007,1.5\né,\n"
SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 and tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "old mac with a break in a cell": 'id,x_px,note\r007,1.5,"a\nb"\ré,,\r'.encode(),
    "spaces after commas": "id, x_px\n007, 1.5\né, \n".encode(),
    "semicolons": "id;x_px\n007;1,5\né;\n".encode(),
    "title and blanks": "My study,\n\n ID , X_px \n\n007, 1.5 \n,\né,NA\n\n".encode(),
    "trailing commas": "id,x_px,\n007,1.5,\né,,\n".encode(),
    "quotes": '"id","x_px"\n"007","1,5"\n"é",""'.encode(),
}


def read(content):
    Path("t.csv").write_bytes(content)
    table = read_table(Path("t.csv"), ["id", "x_px"])
    table.require(["id"])
    return table.cells["id"].to_list(), table.numbers("x_px").to_list()


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(name):
    assert read(SAVED[name]) == (["007", "é"], [1.5, None])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"title\nid,x_px\n\na,1\n,2\n", "row 5, column id is empty"),
        (b"id,x_px\na,twelve\n", "row 2, column x_px holds 'twelve'"),
        (b'id,x_px\na,"1,500"\n', "row 2, column x_px holds '1,500'"),
        (b"id;x_px;y_px\na;1.200;3,5\n", "row 2, column x_px holds '1.200'"),
        (b"id;x_px\na;980\nb;1.200\n", "row 3, column x_px holds '1.200'"),
        (b"id,x_px\na,1,5\n", "row 2 has more cells"),
        (b"id,y_px\na,1\n", "no column named x_px"),
        (b"id,x_px,X_PX\na,1,2\n", "two columns named x_px"),
        ("id,x_px\né,1\n".encode("cp1252"), "Line 2 of t.csv is not UTF-8"),
        (b"", "no column named"),
    ],
)
def test_what_is_unclear_is_named(content, message):
    with pytest.raises(GazelabError, match=message):
        read(content)


def test_a_typographic_minus_and_points_between_semicolons():
    assert read("id;x_px\na;\u22121,5\n".encode())[1] == [-1.5]
    assert read(b"id;x_px;y_px\na;1.200;3.5\n")[1] == [1.2]


def test_the_size_limit_holds_for_compressed_files_too():
    Path("t.gz").write_bytes(gzip.compress(b"0" * 9_000_000))
    with pytest.raises(GazelabError, match="limit of 1 MB"):
        read_text(Path("t.gz"), limit_mb=1)


def words(text):
    Path("t.csv").write_bytes(text.encode())
    return read_table(Path("t.csv"), ["text"]).cells["text"].to_list()


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("layout", ["p|{n}|{word}|20", "p|{n}|20|{word}", "{word}|p|{n}|20"])
@pytest.mark.parametrize(
    "written",
    [
        ['"Hello', "dear", 'world"'],
        ['"Hello', 'world"', '"Hi"', "she", '"said'],
        ['"No"!', "1984", '"'],
        ['5"', "by", '7"'],
    ],
)
def test_a_table_without_quoting_gives_each_word(separator, end, layout, written):
    rows = [layout.format(n=n, word=word) for n, word in enumerate(written)]
    header = layout.format(n="aoi", word="text")
    assert words(end.join([header, *rows, ""]).replace("|", separator)) == written


def test_two_words_of_one_row_stay_apart():
    assert words('text\tnext\n"Hello\tworld"\n') == ['"Hello']


@pytest.mark.parametrize(
    "text",
    [
        'aoi,text\n1,"a, b"\n2,"Hello\n3,world"\n',
        '"aoi","text"\n1,"say "hi" now"\n',
        'aoi,text\n1,fine\n2,"never, closed\n',
    ],
)
def test_quotation_marks_that_may_mean_either_are_refused(text):
    with pytest.raises(GazelabError, match=r"row [23] has a quotation mark"):
        words(text)


@given(st.lists(st.text('ab1 ,;"\n', min_size=1).filter(str.strip), min_size=1))
def test_text_that_was_quoted_properly_reads_back(texts):
    rows = pl.DataFrame({"who": "p", "text": texts, "ms": 1.5, "simulated": 0})
    assert words(rows.write_csv()) == texts
