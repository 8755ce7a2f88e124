"""How long every command takes as a user calls it, at the usual size and at ten times that.

    python benchmarks/commands.py SCRATCH [ROW ...] [--sizes 1 10] [--list]

A ROW is the start of a row's name, such as `export`, `"train reading"` or `start-up`;
`thesis` takes minutes, and runs only when named. The usual study is PEOPLE simulated people, and
the large one ten copies of it under new IDs. Studies that SCRATCH holds already are used again.
Rows that need a screen start Xvfb, so they run on Linux.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from typing import NamedTuple

import numpy as np
import polars as pl
import psutil

from experiment.session.stored import HEADER, LOG, Session, session_folders

GAZELAB = [sys.executable, "-P", "-m", "experiment"]
PEOPLE = 2
KINDS = {"images": ("image-search", 15, "target"), "reading": ("reading", 6, "condition")}
"""Each kind of study's protocol, pages for a person, and label."""
RECIPES = KINDS | {"choices": ("best-choice", 30, "target")}
ONLY_BY_NAME = {"thesis": f"evaluate choices-sessions-{16 // PEOPLE} --out out --label target"}
"""The whole comparison, for 16 people."""
BARE_WINDOW = "from psychopy import visual; visual.Window(fullscr=True).flip(); open('up', 'w')"
REPEATS = 3


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    memory_mb: float


def rows(size: int) -> Iterator[tuple[str, str]]:
    """Names and commands. Results go to `out`. Those with no size of their own come once."""
    if size == 1:
        yield from ONLY_BY_NAME.items()
        yield "new", "new out/study.toml"
        yield "doctor", "doctor --tracker sim --data out"
    yield "record", f"record --seconds {size} --participant P --tracker sim --data out"
    yield "import", f"import gaze-{size}.asc --screen 1920x1080 --out out"
    yield "passages", f"passages passages-{size}.csv --out out/chosen.csv"
    yield "withdraw", f"withdraw --participant p0 --data doomed-{size} --yes"
    yield "annotate", f"annotate images-sessions-{size} --out out"
    for kind, (protocol, _, label) in KINDS.items():
        if size == 1:
            yield f"check {kind}", f"check {protocol} --out out"
        own = f"{protocol} --seed 1 --data out"
        yield f"simulate {kind}", f"simulate {own} --pages 2 --participants {size}"
        autopilot = "--participant P --tracker sim --autopilot"
        yield f"run {kind}", f"run {own} --pages {2 * size} {autopilot}"
        for form in ("sessions", "tables"):
            study = f"{kind}-{form}-{size} --out out"
            yield f"export {kind} {form}", f"export {study}"
            yield f"predict {kind} {form}", f"predict session {study}/labels.csv"
        sessions, tables = (f"{kind}-{form}-{size} --out out" for form in ("sessions", "tables"))
        yield f"report {kind} sessions", f"report {sessions}"
        yield f"events {kind} tables", f"events {tables}"
        yield f"train {kind} sessions", f"train {sessions}/model.json --label {label}"
        one_comparison = f"--label {label} --model default --split participant"
        yield f"evaluate {kind} tables", f"evaluate {tables} {one_comparison}"
        yield f"analyse {kind} tables", f"analyse {tables}"


def gazelab(command: str) -> None:
    subprocess.run([*GAZELAB, *shlex.split(command)], check=True, stdout=subprocess.DEVNULL)


def make(name: str) -> None:
    """The input of this name, if it is one and is not there yet."""
    stem, _, size = Path(name).stem.rpartition("-")
    if not (stem and size.isdigit()) or Path(name).exists():
        return
    kind, _, form = stem.partition("-")
    if kind == "gaze":
        write_asc(Path(name), seconds=60 * int(size))
    elif kind == "passages":
        write_passages(Path(name), count=200 * int(size))
    elif kind == "doomed":
        copy_sessions("images", Path(name), int(size))
    elif form == "tables":
        make(f"{kind}-sessions-{size}")
        gazelab(f"export {kind}-sessions-{size} --out {name}")
    else:
        copy_sessions(kind, Path(name), int(size))


def copy_sessions(kind: str, study: Path, copies: int) -> None:
    protocol, pages, _ = RECIPES[kind]
    if not Path(kind).exists():
        gazelab(
            f"simulate {protocol} --participants {PEOPLE} --pages {pages} --seed 1 --data {kind}"
        )
    for number, path in enumerate(session_folders(Path(kind)) * copies):
        copy = shutil.copytree(path, study / f"p{number}")
        header = Session(path).header | {"participant": copy.name, "uid": f"a{number:015x}"}
        (copy / HEADER).write_text(json.dumps(header), "utf-8")


def write_asc(path: Path, seconds: int) -> None:
    """An EyeLink's file at 1000 Hz, with a trial every 10 s."""
    random, lines = np.random.default_rng(1), []
    for trial, start_ms in enumerate(range(1000, seconds * 1000, 10_000)):
        places = np.repeat(random.uniform(100, 1000, (36, 2)), 250, axis=0)
        lines += [f"MSG\t{start_ms} TRIALID {trial}", f"START\t{start_ms} \tLEFT\tSAMPLES\tEVENTS"]
        lines += ["SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2"]
        for t_ms, (x, y) in enumerate(random.normal(places), start_ms):
            lines.append(f"{t_ms}\t{x:.1f}\t{y:.1f}\t900.0\t...")
        lines.append(f"END\t{start_ms + len(places)} \tSAMPLES\tEVENTS")
    path.write_text("\n".join(lines) + "\n", "utf-8")


def write_passages(path: Path, count: int) -> None:
    """Made-up words, from a dozen topics."""
    random = np.random.default_rng(1)
    words = ["".join(letters) for letters in random.choice(list("abcdeiklmnorstu"), (2400, 6))]
    topics = np.reshape(words, (12, -1))
    texts = [" ".join(random.choice(topics[n % 12], 180)) + "." for n in range(count)]
    options = {"a": "One", "b": "Two", "c": "Three", "d": "Four", "answer": "A"}
    asked = [
        {"id": f"t{number}", "text": text, "question": f"Which is {n}?", **options}
        for number, text in enumerate(texts)
        for n in range(3)
    ]
    pl.DataFrame(asked).write_csv(path)


def measure(command: list[str], done: Callable[[], bool] | None = None) -> Cost:
    """Of the command and its children, until it ends or is `done`."""
    shutil.rmtree("out", ignore_errors=True)
    Path("up").unlink(missing_ok=True)
    start_s, before_s, peak = perf_counter(), sum(os.times()[2:4]), 0
    with Path("said.txt").open("w") as said:
        process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=said, stderr=said)
    while process.poll() is None and not (done and done()):
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        sleep(min(0.2, (perf_counter() - start_s) / 50))
    wall_s = perf_counter() - start_s
    if process.poll() is None:
        process.terminate()
        process.wait()
    elif process.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{Path('said.txt').read_text()}")
    return Cost(wall_s, sum(os.times()[2:4]) - before_s, peak / 1e6)


@contextmanager
def screen() -> Iterator[None]:
    options = "-displayfd 1 -nolisten tcp -noreset -screen 0 1920x1080x24"
    with subprocess.Popen(["Xvfb", *options.split()], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        os.environ["DISPLAY"] = f":{server.stdout.readline().strip()}"
        try:
            yield
        finally:
            del os.environ["DISPLAY"]
            server.terminate()


def first_screen_is_up() -> bool:
    return any('"view"' in log.read_text("utf-8") for log in Path("out").rglob(LOG))


def start_up() -> None:
    first = "--participant P --tracker sim --data out"
    calls = {
        "gazelab --help": ([*GAZELAB, "--help"], None),
        "import psychopy.visual": ([sys.executable, "-c", "import psychopy.visual"], None),
        "A bare PsychoPy window": ([sys.executable, "-c", BARE_WINDOW], Path("up").exists),
    } | {
        f"The first screen of {name}": ([*GAZELAB, "run", name, *first.split()], first_screen_is_up)
        for name, _, _ in KINDS.values()
    }
    with screen():
        rounds = [[measure(*call).wall_s for call in calls.values()] for _ in range(REPEATS)]
    times_s = [median(repeats) for repeats in zip(*rounds, strict=True)]
    help_s, import_s, window_s, *firsts_s = times_s
    ratios = [f"{import_s / help_s:.0f} times faster than the import", "", ""]
    ratios += [f"{first_s / window_s:.2f} of the bare window's time" for first_s in firsts_s]
    print(f"\n| Start-up | Median of {REPEATS} | |\n|---|---|---|")
    for name, time_s, ratio in zip(calls, times_s, ratios, strict=True):
        print(f"| {name} | {time_s:.2f} s | {ratio} |")


def cells(command: str | None) -> str:
    if command is None:
        return " | | "
    words = command.split()
    for word in words:
        make(word)
    with screen() if words[0] == "doctor" else nullcontext():
        cost = measure([*GAZELAB, *words])
    for doomed in Path().glob("doomed-*"):
        shutil.rmtree(doomed)
    return f"{cost.wall_s:.1f} | {cost.cpu_s:.1f} | {cost.memory_mb:.0f}"


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("scratch", type=Path)
    parser.add_argument("rows", nargs="*", default=[""])
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--list", action="store_true", help="print the rows' commands")
    args = parser.parse_args()
    chosen = {n: c for n, c in rows(1) if n.startswith(tuple(args.rows))}
    chosen = {n: c for n, c in chosen.items() if n not in ONLY_BY_NAME or n in args.rows}
    if args.list:
        print("\n".join(f"{name}: gazelab {command}" for name, command in chosen.items()))
        return
    args.scratch.mkdir(parents=True, exist_ok=True)
    os.chdir(args.scratch)
    for name in ("DISPLAY", "PYTHONDONTWRITEBYTECODE"):  # an installed package is compiled once
        os.environ.pop(name, None)
    if chosen:
        heads = " | ".join(f"{size}x: s | CPU s | MB" for size in args.sizes)
        print(f"| Command | {heads} |\n|---|{'---|' * 3 * len(args.sizes)}")
    for name in chosen:
        costs = " | ".join(cells(dict(rows(size)).get(name)) for size in args.sizes)
        print(f"| {name} | {costs} |", flush=True)
    if "start-up".startswith(tuple(args.rows)):
        start_up()


if __name__ == "__main__":
    main()
