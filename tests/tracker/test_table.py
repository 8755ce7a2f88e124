import gzip
from pathlib import Path

import pytest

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
