"""What a lab does to run a study of its own."""

import re
import shutil
import socket
import threading
import time
import tomllib
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from experiment.cli import main
from experiment.scenarios import SCENARIOS
from experiment.screens.canvas import BANNER
from experiment.settings.protocol import Protocol, load_protocol
from experiment.settings.texts import Texts
from tests.helpers import make_images, table, write_protocol
from tests.tracker.contract import check_contract

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_new_protocol_shows_every_key_at_its_default(gazelab):
    gazelab("new", *(f"--scenario={name}" for name in SCENARIOS))
    written = load_protocol("study.toml")
    text = re.sub(r"^#(?=\w)", "", Path("study.toml").read_text("utf-8"), flags=re.MULTILINE)
    content, edited = tomllib.loads(text), load_protocol(write_protocol(text, "all.toml"))
    assert set(content) == set(Protocol.model_fields)
    for given, block, same in zip(content["block"], written.block, edited.block, strict=True):
        assert set(given) == set(type(block).model_fields) - {"module"}
        examples = {name for name, value in block if value is None}
        assert block.model_dump(exclude=examples) == same.model_dump(exclude=examples)
    assert edited.texts.model_copy(update={"concepts": {}}) == Texts()


def test_new_replaces_nothing_and_names_a_wrong_scenario(gazelab):
    write_protocol("mine")
    assert "study.toml exists" in gazelab("new", "study", fails=True)
    assert Path("study.toml").read_text() == "mine"
    assert "'reading'" in gazelab("new", "b", "--scenario", "raeding", fails=True)


def test_check_lists_every_problem_at_once(capsys):
    make_images("photos", {"cats": 30, "dogs": 30})
    for name in ("cats/a.png", "dogs/b.png"):
        Path("photos", name).write_text("no picture")
    protocol = write_protocol(
        """
        dais = 2
        questionaire = false
        images.folder = "photos"
        texts = {next = "次", start = "始", find = "Finde es"}
        [[block]]
        scenario = "best-choice"
        pages = 0
        colums = 3
        concept = "cows"
        [[block]]
        scenario = "frist-100"
        [[block]]
        scenario = "reading"
        pages = 25
        """
    )
    assert main(["check", protocol]) == 1
    out, err = capsys.readouterr()
    expected = [
        *("'dais'", "'questionaire'", "block 1 pages", "'colums'", "'frist-100'", "{what}"),
        *("'next'", "'start'", "'cows'", "25 are needed", "a.png", "b.png"),
    ]
    assert [sum(text in line for line in out.splitlines()) for text in expected] == [1] * 12
    assert err.startswith("12 problems") and not Path("previews").exists()


def test_every_text_on_the_screens_can_be_replaced(gazelab, monkeypatch):
    blanks = {name: re.findall(r"\{\w+\}", text) for name, text in Texts() if name != "concepts"}
    texts = "\n".join(f'{name} = "ж {" ".join(kept)}"' for name, kept in blanks.items())
    blocks = "".join(
        f'[[block]]\nscenario = "{name}"\npages = 1\nconcept = "bird"\n'
        for name in ("best-choice", "first-100", "all-in-page")
    )
    protocol = write_protocol(f'{blocks}[texts]\nconcepts.Bird = "птицы"\n{texts}')
    drawn, draw = [], ImageDraw.ImageDraw.text

    def note(self, at, text, *more, **options):
        drawn.append(text)
        draw(self, at, text, *more, **options)

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", note)
    Path("previews/study").mkdir(parents=True)
    for name in ("mine.png", "screen-9999-grid.png"):
        Path("previews/study", name).touch()
    assert "6 pages" in gazelab("check", protocol, "--screen", "800x600")
    assert "ж птицы" in drawn and not re.findall("[A-Za-z]{2,}", " ".join(drawn))
    pictures = sorted(Path("previews/study").glob("screen-*"))
    assert sum(path.stem.endswith("-grid") for path in pictures) == 6
    assert Path("previews/study/mine.png").exists() and not Path("data").exists()
    with Image.open(pictures[0]) as first:
        assert first.size == (800, 600)
        assert first.getpixel((1, 1)) != Image.new("RGB", (1, 1), BANNER).getpixel((0, 0))


def test_the_example_scenario_runs_beside_a_built_in_one_and_gets_a_model(gazelab):
    shutil.copytree(EXAMPLES, "lab")
    gazelab("simulate", "lab/word_pairs.toml", "--participants", 6, "--seed", 1, "--data", "sim")
    gazelab("train", "sim", "--label", "preferred", "--out", "model.json")
    options = "--tracker sim --autopilot --no-calibration --pages 4 --model model.json"
    gazelab("run", "lab/word_pairs.toml", "--participant", "P", *options.split())
    gazelab("export", "data", "--out", "tables")
    pages, labels = table("tables", "pages"), table("tables", "labels")
    kinds = labels.join(pages, on="page").select("scenario", "label").unique()
    assert set(kinds.rows()) == {("word-pairs", "preferred"), ("best-choice", "target")}
    assert set(pages.filter(scenario="word-pairs")["preferred"]) <= {"left", "right"}
    gazelab("predict", "session", "data", "--out", "again.csv")
    columns = ["page", "aoi", "label", "prediction", "probability"]
    assert table(".", "again.csv")[columns].equals(labels[columns])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "no Python file"),
        ("x = 1\n1 / 0", r"at line 2 \(ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("x = 1", "one subclass of Block, and defines 0"),
        ("from experiment.scenarios.base import Block\nclass Mine(Block): ...", "lacks plan"),
    ],
)
def test_a_faulty_module_is_named(gazelab, code, message):
    if code:
        Path("mine.py").write_text(code)
    protocol = write_protocol('[[block]]\nscenario = "mine"\nmodule = "mine.py"')
    error = gazelab("check", protocol, fails=True)
    assert "mine.py" in error and re.search(message, error)


def test_the_example_driver_keeps_the_contract():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    done = threading.Event()

    def send():
        with socket.socket(type=socket.SOCK_DGRAM) as out:
            while not done.wait(0.007):
                for packet in (f"{time.perf_counter()},0.25,0.5", "junk"):
                    out.sendto(packet.encode(), ("127.0.0.1", port))

    threading.Thread(target=send, daemon=True).start()
    try:
        address = f"driver://{EXAMPLES / 'udp_tracker.py'}?127.0.0.1:{port}"
        recording = check_contract(address, at=(0.25, 0.5))
    finally:
        done.set()
    assert any(notice["kind"] == "malformed" for notice in recording.notices)
