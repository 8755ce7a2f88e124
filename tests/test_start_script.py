"""start.py, without the minutes that a real installation takes."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

START = Path(__file__).parents[1] / "start.py"


@pytest.fixture
def start(tmp_path):
    spec = importlib.util.spec_from_file_location("start", START)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.VENV = tmp_path
    return module


def test_the_python_that_runs_the_tests_is_picked(start):
    assert start.find_python() == [sys.executable]


def test_without_a_python_that_has_the_wheels_it_says_which_to_install(start):
    start.VERSIONS = dict.fromkeys(start.VERSIONS, ("2.1",))
    with pytest.raises(SystemExit, match=r"needs .*Python 3\.11"):
        start.find_python()


def test_it_installs_once_from_wheels_and_replaces_a_venv_that_does_not_suit(start, capsys):
    commands = []
    start.run = lambda *command, failure: commands.append(command)
    start.PYTHON, start.find_python, start.suits = (
        sys.executable,
        lambda: ["right"],
        lambda _: False,
    )
    start.install_system = lambda packages: None
    start.install_gazelab(for_tests=False)
    start.install_gazelab(for_tests=False)
    make, install = commands
    assert make[:4] == ("right", "-m", "venv", "--clear")
    assert {"--only-binary=:all:", "--prefer-binary"} & set(install)


@pytest.mark.parametrize("failure", [SystemExit("pip could not"), OSError("pip could not")])
def test_an_error_can_be_read_before_the_window_closes(start, capsys, monkeypatch, failure):
    def fail():
        raise failure

    shown = []
    start.main = fail
    monkeypatch.setattr("builtins.input", lambda prompt: shown.append(capsys.readouterr().err))
    assert start.main_then_wait() == 1
    assert "pip could not" in shown[0]


@pytest.mark.skipif(os.name != "nt", reason="only Windows gives a script a window of its own")
@pytest.mark.parametrize(("shell", "is_own"), [((), True), (("cmd", "/c"), False)])
def test_a_double_click_is_told_from_a_terminal(shell, is_own):
    script = f"""
import runpy
with open("answer", "w") as file:
    file.write(str(runpy.run_path({str(START)!r})["has_own_window"]()))
"""
    Path("ask.py").write_text(script, encoding="utf-8")
    command = [*shell, sys.executable, "ask.py"]
    subprocess.run(command, creationflags=subprocess.CREATE_NEW_CONSOLE, check=True, timeout=60)
    assert Path("answer").read_text(encoding="utf-8") == str(is_own)
