"""Servers, files and a pair of hands for the tests."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import polars as pl
import psutil
import pytest
from PIL import Image

from experiment.screens.canvas import Style
from experiment.session.stored import Session, session_folders
from experiment.settings.texts import Texts
from tests.desk import Desk
from tracker.recording.reader import read_entries


def posix_only(reason):
    """Skips on Windows, with what the test needs: `@posix_only("sends SIGINT")`."""
    return pytest.mark.skipif(os.name != "posix", reason=f"needs POSIX: {reason}")


def linux_only(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=f"needs Linux: {reason}")


def python_process(pid):
    """The interpreter itself. On Windows, a venv's python.exe only launches it as a child."""
    process = psutil.Process(pid)
    in_windows_venv = os.name == "nt" and sys.prefix != sys.base_prefix
    if in_windows_venv and process.cmdline()[0] == sys.executable:
        return wait_for(process.children)[0]
    return process


def child_running(pid, module):
    """The process of a `Child` that runs this module, somewhere below `pid`."""

    def find():
        with contextlib.suppress(psutil.NoSuchProcess):
            below = psutil.Process(pid).children(recursive=True)
            return next((child for child in below if module in child.cmdline()), None)

    return wait_for(find)


def kill(pid):
    """As in a crash: one process ends with no chance to tidy up, and its children are left."""
    python_process(pid).kill()


@contextlib.contextmanager
def frozen(*pids, children=False):
    """These processes stand still meanwhile; with `children`, as when the computer sleeps."""
    processes = [python_process(pid) for pid in pids]
    if children:
        processes += [child for one in processes for child in one.children(recursive=True)]
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()


def wait_for(condition, timeout_s=60):
    deadline_s = time.perf_counter() + timeout_s
    while not (result := condition()):
        assert time.perf_counter() < deadline_s, "waited in vain"
        time.sleep(0.01)
    return result


@contextlib.contextmanager
def serving(chunks, pause_s=0.0):
    """A server that sends these bytes to its first client, and then nothing."""
    done = threading.Event()

    def serve():
        with contextlib.suppress(OSError), server.accept()[0] as client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for chunk in chunks:
                client.sendall(chunk)
                time.sleep(pause_s)
            done.wait(60)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"gazepoint://127.0.0.1:{server.getsockname()[1]}"
        done.set()


def unused_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"gazepoint://127.0.0.1:{server.getsockname()[1]}"


def table(folder, name):
    text = dict.fromkeys(["participant", "page", "aoi"], pl.String)
    path = Path(folder) / (name if "." in name else f"{name}.csv")
    header = pl.read_csv(path, n_rows=0).columns
    kinds = {name: kind for name, kind in text.items() if name in header}
    return pl.read_csv(path, schema_overrides=kinds, infer_schema_length=None)


def only_session(data="data"):
    (folder,) = session_folders(Path(data))
    return Session(folder)


def make_images(folder, counts):
    for concept, count in counts.items():
        (Path(folder) / concept).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            Image.new("RGB", (40, 30), (number * 8, 90, 200)).save(
                f"{folder}/{concept}/{number}.png"
            )


def write_protocol(text, name="study.toml"):
    Path(name).write_text(text, encoding="utf-8")
    return name


class Hands:
    """Runs gazelab on a virtual screen, and works it with real clicks and keys."""

    def __init__(self, display, size, *arguments):
        self.display = display
        self.style = Style(*size, Texts())
        self._env = os.environ | {"DISPLAY": display}
        self.desk = Desk(display)
        self._passed = 0
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "experiment", *map(str, arguments), "--data", "data"],
            env=self._env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def log(self, kind):
        logs = sorted(Path("data").glob("*/part-*/log.jsonl"))
        return [event for log in logs for event in read_entries(log) if event["kind"] == kind]

    def see(self, name, settle_s=0.3):
        """Wait for the next showing of a view, and for the guard against double clicks."""

        def showing():
            names = [event["name"] for event in self.log("view")]
            if name in names[self._passed :]:
                return names.index(name, self._passed) + 1
            assert self.process.poll() is None, self.process.communicate()
            return None

        self._passed = wait_for(showing)
        time.sleep(settle_s)

    def page(self):
        self.see("grid")
        return self.log("page")[-1]

    def move(self, x, y):
        self.desk.move(round(x), round(y))

    def click(self, x, y):
        self.desk.click(round(x), round(y))

    def click_next(self, after=None):
        if after:
            self.see(after)
        self.click(*self.style.button_box().centre)

    def press(self, *keys):
        self.desk.press(*keys)

    def screenshot(self):
        return self.desk.screenshot()

    def finish(self):
        out, err = self.process.communicate(timeout=60)
        assert (self.process.returncode, err) == (0, "")
        return out


def centre(aoi):
    return aoi["x_px"] + aoi["w_px"] / 2, aoi["y_px"] + aoi["h_px"] / 2
