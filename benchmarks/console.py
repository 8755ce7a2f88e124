"""How quickly the console answers, on a small and a large study: python benchmarks/console.py"""

import json
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from time import perf_counter

from experiment.cli import main as gazelab
from experiment.console import participants
from experiment.console.catalogue import Catalogue
from experiment.console.follower import Follower
from experiment.console.signal import Signal
from experiment.session import notes
from experiment.session.stored import HEADER, Session, session_folders
from experiment.settings.protocol import load_protocol
from tracker.recording.seal import SEAL, seal


def report(name: str, work: Callable[[], object], repeats: int = 5) -> None:
    times_ms = []
    for _ in range(repeats):
        start_s = perf_counter()
        work()
        times_ms.append((perf_counter() - start_s) * 1000)
    print(f"  {name}: first {times_ms[0]:.1f} ms, median {statistics.median(times_ms):.1f} ms")


def measure(data: Path, sessions: int, pages: int) -> None:
    """The study is one simulated session, and copies of it that share its files."""
    with redirect_stdout(StringIO()):
        gazelab(
            ["simulate", "best-choice", "--participants=1", f"--pages={pages}", f"--data={data}"]
        )
    session = Session(session_folders(data)[0])
    own = shutil.ignore_patterns(HEADER, SEAL)
    for number in range(1, sessions):
        copy = shutil.copytree(
            session.path, data / f"copy-{number}", ignore=own, copy_function=os.link
        )
        shutil.copyfile(session.path / SEAL, copy / SEAL)
        (copy / HEADER).write_text(json.dumps(session.header | {"participant": f"P{number}"}))
        seal(copy, [copy / HEADER], headers=[HEADER])
    print(f"{sessions} sessions of {pages} pages")
    catalogue, protocol = Catalogue(data), load_protocol("best-choice")
    follower, signal = Follower(session.path.name, session), Signal(session.parts[0].recording)

    def pulse() -> None:
        follower.update()
        signal.read()
        json.dumps([follower.pulse(), signal.measures(None)])

    def change() -> None:
        notes.add_note(session, "Yawn")
        follower.update()
        json.dumps(follower.record())

    report("list of sessions", catalogue.listing)
    report("search for a running session", catalogue.scan)
    report("next ID and group", lambda: participants.suggest(catalogue, protocol, "", True))
    report("live update (the first reads the whole log)", pulse, repeats=200)
    report("a note, with labels and scores afresh", change)


if __name__ == "__main__":
    for size in ((10, 30), (500, 150)):
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), *size)
