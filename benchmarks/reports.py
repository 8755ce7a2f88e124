"""How long `gazelab report` takes, how much memory it needs, and how large its files are.

    python benchmarks/reports.py SCRATCH [--sessions 100]

The study is that of benchmarks/export.py: simulated sessions of about 30 minutes at 150 Hz, half
image search and half reading. One session of each kind is timed alone first.
"""

import subprocess
from argparse import ArgumentParser
from pathlib import Path
from time import perf_counter, sleep

import psutil
from export import GAZELAB, make_study

from experiment.session.stored import session_folders


def measure(study: Path, out: Path) -> None:
    start_s, peak = perf_counter(), 0
    process = psutil.Popen([*GAZELAB, "report", study, "--out", out], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        sleep(0.02)
    if process.returncode:
        raise SystemExit(f"The report of {study} failed.")
    size = sum(path.stat().st_size for path in out.iterdir())
    print(
        f"{study.name}: {perf_counter() - start_s:.1f} s, {peak / 1e6:.0f} MB of memory, "
        f"{size / 1e6:.0f} MB written"
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--sessions", type=int, default=100)
    args = parser.parse_args()
    if not (args.scratch / "study").exists():
        make_study(args.scratch, args.sessions, links=True)
    for study in [*session_folders(args.scratch / "originals"), args.scratch / "study"]:
        measure(study, args.scratch / "report")


if __name__ == "__main__":
    main()
