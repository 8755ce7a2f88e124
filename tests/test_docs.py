"""The manual's commands, settings, links and examples, as tests."""

import re
import shlex
import shutil
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

from experiment.cli import make_parser
from experiment.session.stored import session_folders
from experiment.settings.protocol import load_protocol
from experiment.settings.rig import Rig
from experiment.web.server import Server
from tests.helpers import make_images

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PLACEHOLDERS = {"WxH": "1280x800", "N": "1", "COLUMN=VALUE": "order=1"}


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    return [code for language, code in BLOCK.findall(text_of(page)) if language in languages]


def commands(page, optional=True):
    """Each command's arguments, with or without those in brackets. Of `a|b`, the first is taken."""
    for line in "".join(blocks(page, "sh", "")).replace("\\\n", " ").splitlines():
        if line.startswith("gazelab "):
            plain = re.sub(r"\[(.*?)\]", r"\1" if optional else "", line)
            words = shlex.split(plain, comments=True)[1:]
            yield [PLACEHOLDERS.get(word, word.split("|")[0]) for word in words]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_examples(name):
    """Waiting is left out."""
    for code in blocks(ROOT / "docs" / name, "python"):
        exec(code.replace("time.sleep(3600)", "pass"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
class TestEveryPage:
    def test_commands_parse(self, page):
        for words in commands(page):
            assert find_spec(f"experiment.commands.{make_parser().parse_args(words).command}")

    def test_links_resolve(self, page):
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", text_of(page))):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link

    def test_settings_load(self, page):
        shutil.copy(ROOT / "examples" / "word_pairs.py", ".")
        make_images("photos", {"elephant": 1})
        for code in blocks(page, "toml"):
            Path("shown.toml").write_text(code, encoding="utf-8")
            if "block" in tomllib.loads(code):
                assert load_protocol("shown.toml", None).block
            else:
                assert Rig.from_file(Path("shown.toml")) != Rig()


def test_every_page_is_linked_from_another():
    for page in PAGES[1:]:
        assert any(f"{page.name})" in text_of(other) for other in PAGES if other != page), page


@pytest.mark.parametrize("name", ["devices.md", "reports.md"])
def test_examples_run(name, capsys):
    run_examples(name)
    assert capsys.readouterr().out or Path("pilot.html").exists()


def test_the_web_example_runs(capsys, monkeypatch):
    monkeypatch.setattr(Server, "run", lambda self, host, port, ready: ready(host))
    run_examples("extending.md")
    assert capsys.readouterr().out.startswith("127.0.0.1/")


def test_the_ratings_example_runs(capsys):
    Path("data").mkdir()
    rows = "rater,item_a,item_b,concept_a,concept_b,main,background\nr,a.png,b.png,bird,tool,2,4\n"
    Path("data/similarity_ratings.csv").write_text(rows, encoding="utf-8")
    run_examples("similarity.md")
    assert "bird" in capsys.readouterr().out


def test_the_readme_runs_a_study(gazelab):
    """With the simulator for a tracker, few pages, and one quick model to evaluate."""
    added = {
        "run": "--tracker sim --autopilot --pages 4 --no-calibration",
        "evaluate": "--model lse --split participant --jobs 1",
    }
    gazelab("simulate", "best-choice", "--participants", 2, "--pages", 4, "--seed", 1)
    printed = {}
    for words in commands(PAGES[0]):
        if words[0] not in ("console", "doctor", "infolog"):  # these need a person or a screen
            printed[words[0]] = gazelab(*words, *added.get(words[0], "").split())
    assert "finished" in printed["run"]
    assert Path("tables/pages.csv").exists()
    assert "is ready" in gazelab(
        "check", "study.toml", "--model", "lab-model.json", "--no-pictures"
    )
    assert "no use" in gazelab("check", "reading", "--model", "lab-model.json", fails=True)

    (withdraw,) = [w for w in commands(ROOT / "docs/privacy.md") if w[0] == "withdraw"]
    assert "lab-model.json" in gazelab(*withdraw, "--yes")
    assert not any(path.name.startswith("P01") for path in session_folders(Path("data")))


def test_the_researchers_commands_run(gazelab, simulated_study):
    names = {"STUDY": simulated_study / "tables", "COLUMN": "target", "MODEL": "model.json"}
    for name in ("models.md", "events.md", "data.md"):
        for words in commands(ROOT / "docs" / name, optional=False):
            if words[0] != "import":  # it needs a vendor's file
                out = "out" if words[0] == "export" else words[0]
                gazelab(*((names | {"DIR": out}).get(word, word) for word in words))
    assert all(map(Path.exists, map(Path, ["labels.csv", "events/fixations.csv", "out/aois.csv"])))
    gazelab("export", names["STUDY"], "--out", "typed", "--format", "parquet")
    run_examples("data.md")


def test_a_new_protocol_passes_its_check(gazelab):
    new, check, *_ = commands(ROOT / "docs/protocols.md")
    gazelab(*new)
    assert "is ready" in gazelab(*check, "--no-pictures")
