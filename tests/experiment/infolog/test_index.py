import json
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import lancedb
import numpy as np
import pytest
from PIL import ExifTags, Image

from experiment.cli import main
from experiment.infolog.engine import Engine
from experiment.infolog.index.ocr import Line, Reader
from experiment.infolog.index.store import Store
from experiment.infolog.log import Log
from tests.experiment.infolog import screens

pytestmark = pytest.mark.usefixtures("models")
WORDS = {"red": screens.SECRET, "green": screens.OYSTERS, "blue": screens.TRAIN, "white": ""}


@pytest.fixture
def read(monkeypatch):
    """In place of the slow OCR, a picture's colour gives its text. Lists the colours read."""
    colours = []

    def lines(_, picture):
        distances = [np.abs(np.subtract(picture, tile(c), dtype=int)).sum() for c in WORDS]
        colours.append(list(WORDS)[np.argmin(distances)])
        words = WORDS[colours[-1]].split()
        return [Line(words, np.tile([40.0, 40, 20, 10], (len(words), 1)))] if words else []

    monkeypatch.setattr(Reader, "lines", lines)
    return colours


@pytest.fixture
def infolog(gazelab):
    return lambda *words, **how: gazelab("infolog", *words, "--index", "index", **how)


def tile(colour):
    return Image.new("RGB", (64, 64), colour)


def make_log(*colours):
    log = Log.create(Path("log").resolve())
    times = (datetime(2026, 3, 2, 9, minute, 30) for minute in range(60))
    return log, [screens.log_screen(log, next(times), tile(one), screens.TOP) for one in colours]


def items():
    return Engine(Path("index")).items


def traces(*needles):
    """Files that hold one, and versions of the table that do once they are decoded."""
    files = [path for path in Path().rglob("*") if path.is_file()]
    found = [p for p in files if any(n in p.read_bytes() + bytes(p) for n in needles)]
    table = lancedb.connect("index/store").open_table("pictures")
    for version in table.list_versions():
        table.checkout(version["version"])
        text = repr(table.to_arrow().to_pylist()).encode()
        found += [version] * any(needle in text for needle in needles)
    return found


def secrets(path):
    store = Store(Path("index"))
    rows = store.read(["path", "digest", "chunk_meanings"]).to_pylist()
    row = next(row for row in rows if row["path"] == str(path))
    vector = np.array(row["chunk_meanings"], np.float32).tobytes()
    needles = [b"zyzzogeton", path.stem.encode(), vector[:32], store.thumbnail(row["digest"])]
    assert all(traces(needle) for needle in needles)
    return needles


def test_only_what_changed_is_done_again(infolog, read):
    log, paths = make_log("green", "green", "blue")
    assert "3 added" in infolog("add", "log")
    engine = Engine(Path("index"))
    assert "3 unchanged" in infolog("add", "log")
    assert not engine.refresh()
    log.update(replace(log.segment(paths[0].stem), rating=4))
    live = log.add(datetime(2026, 3, 2, 10), tile("blue"), screens.SCREEN)
    assert "1 added, 1 updated, 2 unchanged" in infolog("add", "log")
    log.add_gaze(live.name, screens.reading(screens.TOP))
    assert "1 updated, 3 unchanged" in infolog("add", "log")
    assert engine.refresh()
    assert (engine.items["level"][0], engine.items["has_gaze"].all()) == ("high", True)
    Path("log").rename("moved")
    assert "4 added, 4 removed" in infolog("add", "moved")
    assert read == ["green", "blue"]
    assert all(Path(path).exists() for path in items()["path"])


@pytest.mark.parametrize("how", ["name", "time", "by hand", "painted over"])
def test_nothing_remains_of_what_was_deleted(infolog, read, how):
    log, paths = make_log("red", *["green"] * 30)
    infolog("add", "log")
    log.update(replace(log.segment(paths[0].stem), rating=4))
    infolog("add", "log")
    needles, left = secrets(paths[0]), 30
    if how == "name":
        infolog("delete", paths[0].name, "--yes")
    elif how == "time":
        screens.log_screen(log, datetime(2026, 3, 2, 8), tile("red"), screens.TOP)  # never added
        infolog("delete", "--from", "2026-03-02", "--to", "2026-03-02 9:00", "--yes")
    elif how == "by hand":
        log.delete(paths[0].stem)
        assert "1 removed" in infolog("add", "log")
    else:
        tile("white").save(paths[0])
        infolog("add", "log")
        del needles[1]
        left += 1
    assert traces(*needles) == []
    assert len(list(Path("index/store").rglob("data/*"))) == 1
    assert len(log.names()) == len(items()) == left
    assert not log.leftovers()


def test_deleting_asks_and_spares_originals(infolog, read, monkeypatch):
    Path("photos").mkdir()
    tile("red").save("photos/mine.png")
    infolog("add", "photos")
    monkeypatch.setattr("builtins.input", lambda _: "")
    assert "Nothing was deleted" in infolog("delete", "photos/mine.png", fails=True)
    assert "not in the index" in infolog("delete", "other.png", fails=True)
    assert len(items()) == 1
    monkeypatch.setattr("builtins.input", lambda _: "Yes")
    assert "index only" in infolog("delete", "mine")
    assert json.loads(infolog("search", "bank", "--json")) == []
    Path("photos/mine.png").rename("photos/renamed.png")
    assert "1 left out" in infolog("add", "photos")
    assert not traces(b"zyzzogeton")
    assert "1 added" in infolog("add", "photos", "--restore")


def test_a_killed_deletion_is_finished_by_the_next_writer(infolog, read, monkeypatch):
    _, paths = make_log("red", "green")
    infolog("add", "log")
    needles = secrets(paths[0])
    with monkeypatch.context() as patch:
        patch.setattr(Store, "_drop_old_versions", lambda _: sys.exit(9))
        with pytest.raises(SystemExit):
            Engine(Path("index")).delete([0])
    infolog("add", "log")
    assert traces(*needles) == []


def test_a_killed_add_goes_on_where_it_was(infolog, read):
    make_log("red", "green", "blue")
    script = (
        "import psutil, experiment.infolog.index.adding as adding, experiment.cli as cli\n"
        "from experiment.infolog.index.ocr import Reader\n"
        "adding._SAVE_EVERY_S = 0\n"
        "Reader.lines = lambda _, p: psutil.Process().kill() if p.getpixel((0, 0))[2] else []\n"
        "cli.main('infolog add log --index index'.split())"
    )
    assert subprocess.run([sys.executable, "-P", "-c", script], check=False).returncode
    assert "1 added, 2 unchanged" in infolog("add", "log")


def test_a_lifelog_with_its_table_and_bad_files(infolog, read, capsys):
    Path("life/day").mkdir(parents=True)
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2015:05:06 07:08:09"
    tile("white").save("life/day/it's.jpg", exif=exif)
    tile("white").save("life/day/20160927_233000_000.png")
    tile("green").save("life/undated.png")
    Path("life/broken.png").write_bytes(Path("life/undated.png").read_bytes()[:60])
    Path("table.csv").write_text(
        "My life\nImage Path;Location Name;Activity;Concepts;Local time\n\n"
        "LSC\\20160927_233000_000.JPG;Dublin Airport;walking;teddy bear, door;0:30\n"
    )
    command = "infolog add life --index life/index --metadata table.csv"
    assert main(command.split()) == 0
    out, err = capsys.readouterr()
    assert "3 added, 1 skipped" in out
    assert "broken.png" in err
    assert main(command.split()[:-2]) == 0
    assert "3 unchanged" in capsys.readouterr().out
    shutil.move("life/index", "index")
    times = [datetime(2015, 5, 6, 7, 8, 9), datetime(2016, 9, 28, 0, 30), None]
    assert items()["taken"].to_list() == times
    hit = json.loads(infolog("search", "bears at the airport", "--json"))[0]
    assert (hit["activity"], hit["concepts"]) == ("walking", ["teddy bear", "door"])


def test_refusals(infolog, read):
    make_log("green")
    assert "not an index" in infolog("search", "tide", fails=True)
    assert "cannot be had" in infolog("add", "log", "--text-model", "log", fails=True)
    assert not Path("index").exists()
    infolog("add", "log")
    assert "made without --image-model" in infolog("add", "log", "--image-model", "x", fails=True)
    header = json.loads(Path("index/index.json").read_text())
    header["models"]["text_probe"][0] += 0.1
    Path("index/index.json").write_text(json.dumps(header))
    assert "has changed" in infolog("search", "tide", fails=True)
    Path("index/index.json").write_text(json.dumps(header | {"format": 2}))
    assert "newer gazelab" in infolog("add", "log", fails=True)


def test_the_table_can_be_kept_at_a_uri(infolog, read, tmp_path):
    make_log("green")
    infolog("add", "log", "--store", (tmp_path / "elsewhere").as_uri())
    assert len(items()) == 1
    assert any(Path("elsewhere").iterdir())
    assert not Path("index/store").exists()


def test_ocr_needs_no_network_and_takes_any_shape(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    reader = Reader()
    assert [reader.lines(Image.new("RGB", size)) for size in ((1, 1), (3, 3000))] == [[], []]
    assert reader.lines(screens.screenshot("Hello there"))[0].words == ["Hello", "there"]
