"""Child processes: how they start, how they end, and that no wait for one is endless."""

import os
import sys
from pathlib import Path
from queue import SimpleQueue

import psutil
import pytest

from tests.helpers import frozen, kill
from tracker import process
from tracker.errors import missing_library
from tracker.process import Child

ECHO = """
from queue import SimpleQueue
from tracker.process import link_to_parent
inbox = SimpleQueue()
parent = link_to_parent(inbox.put)
try:
    while (code := inbox.get()) is not None:
        parent.send(eval(code))
finally:
    parent.hang_up()
"""
NO_LIBOMP = (
    "dlopen(/Users/lab/.venv/lib/python3.11/site-packages/lightgbm/lib/lib_lightgbm.dylib, "
    "0x0006): Library not loaded: @rpath/libomp.dylib\n  Referenced from: lib_lightgbm.dylib"
)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs this source as a child. Returns it, and a function that waits for its next message."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    children = []

    def run(source):
        Path("a_child.py").write_text(source, encoding="utf-8")
        messages = SimpleQueue()
        children.append(Child("a_child", messages.put))
        return children[-1], lambda: messages.get(timeout=60)

    yield run
    for child in children:
        child.stop(5)


def test_a_child_has_no_standard_input_and_may_print_from_its_first_line(start, capfd):
    child, reply = start("import os, sys\nprint('a banner', flush=True)\n" + ECHO)
    child.send("os.read(0, 1), sys.stdin.read(), os.getpid(), sys.prefix, sys.executable")
    assert reply() == (b"", "", child.pid, sys.prefix, sys.executable)
    child.send("__import__('numpy').arange(3).tolist()")  # while a thread waits on the pipe
    assert reply() == [0, 1, 2]
    child.send(r"bytes(range(256)) * 4000 + b'\r\n\x1a'")
    assert reply() == bytes(range(256)) * 4000 + b"\r\n\x1a"
    assert [text.strip() for text in capfd.readouterr()] == ["", "a banner"]


@pytest.mark.skipif(os.name != "nt", reason="only Windows has standard handles")
def test_windows_own_standard_handle_is_the_null_device_too(start):
    child, reply = start("import _winapi as w\n" + ECHO)
    child.send("w.GetFileType(w.GetStdHandle(w.STD_INPUT_HANDLE))")
    assert reply() == 2  # a character device; a pipe is 3


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (f"raise OSError({NO_LIBOMP!r})", "libomp is missing; run 'brew install libomp'"),
        ("import no_such_package", "the Python package no_such_package is missing"),
        ("raise MemoryError", "not enough memory"),
        ("import os; os._exit(3)", "its status was 3"),
    ],
)
def test_a_child_that_cannot_start_is_named_with_its_cause(start, capfd, source, cause):
    child, reply = start(source)
    assert reply() is None
    assert cause in child.why_ended()
    child.stop(5)
    assert capfd.readouterr().err == ""


def test_a_fault_is_named_and_its_traceback_shown(start, capfd):
    child, reply = start(ECHO)
    child.send("1 / 0")
    assert reply() is None
    assert child.why_ended() == "it met a fault in gazelab (ZeroDivisionError: division by zero)"
    child.stop(5)
    assert capfd.readouterr().err.count("Traceback") == 1


class NeedsAbsentPackage:
    def __reduce__(self):
        return __import__, ("no_such_package",)


def test_a_message_whose_library_does_not_load_is_named(start):
    child, reply = start(ECHO)
    child.send(NeedsAbsentPackage())
    assert reply() is None
    assert "no_such_package is missing" in child.why_ended()


def test_a_killed_child_is_noticed(start):
    child, reply = start(ECHO)
    kill(child.pid)
    assert reply() is None
    assert ("status was" if os.name == "nt" else "lack of memory") in child.why_ended()


def test_a_frozen_child_is_ended_and_a_busy_one_is_not(start, monkeypatch):
    child, reply = start("import time\n" + ECHO)
    child.send("'started'")
    assert reply() == "started"
    monkeypatch.setattr(process, "SILENT_BEATS", 2)
    child.send(f"time.sleep({3.2 * process.BEAT_S}) or 'done'")
    assert reply() == "done"
    with frozen(child.pid):
        assert reply() is None
    assert child.why_ended() == "it did not respond for 4 s"


@pytest.mark.parametrize("hang", ["time.sleep(600)", "atexit.register(time.sleep, 600) and 0"])
def test_stopping_a_child_that_hangs_kills_it(start, monkeypatch, hang):
    monkeypatch.setattr(process, "_EXIT_S", 2)
    child, reply = start("import atexit, time\n" + ECHO)
    child.send("'started'")
    assert reply() == "started"
    child.send(hang)
    child.stop(0.5)
    assert not psutil.pid_exists(child.pid)


@pytest.mark.parametrize(
    ("error", "named"),
    [
        (OSError("libgomp.so.1: cannot open shared object file: No such file"), "libgomp1"),
        (ImportError("libGLU.so.1: cannot open shared object file"), "library libGLU.so.1 is"),
        (ImportError("DLL load failed while importing _fblas: not found."), "_fblas cannot be"),
        (
            FileNotFoundError(
                r"Could not find module 'C:\lab\lightgbm\bin\lib_lightgbm.dll' (or one of its "
                "dependencies). Try using the full path with constructor syntax."
            ),
            "lib_lightgbm.dll cannot be loaded; install Microsoft's Visual C++",
        ),
    ],
)
def test_each_systems_words_for_a_missing_library_are_understood(error, named):
    assert named in missing_library(error)


def test_a_missing_file_is_not_taken_for_a_library():
    assert missing_library(FileNotFoundError(2, "No such file or directory", "libomp.csv")) is None
