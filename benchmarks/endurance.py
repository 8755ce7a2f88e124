"""Two simulated hours at 150 Hz through acquisition and a session: memory, and clock error.

python benchmarks/endurance.py
"""

import tempfile
import threading
from contextlib import redirect_stdout
from pathlib import Path
from random import Random

import psutil

from experiment.cli import main
from experiment.session.stored import Session, session_folders
from tracker.clock import ClockMap


def clock_error_ms(drift):
    """The worst over an hour, with 2 ms of mean jitter and a 200 ms stall every minute."""
    clock, random, worst_s = ClockMap(), Random(1), 0
    for true_s in (number / 150 for number in range(150 * 3600)):
        stalled_s = max(0.2 - (true_s + 30) % 60, 0)
        arrival_s = true_s + stalled_s + random.expovariate(500)
        error_s = abs(clock.to_host(700_000 + true_s * (1 + drift), arrival_s) - true_s)
        worst_s = max(worst_s, error_s * (true_s > 1))
    return worst_s * 1000


def memory():
    sizes_mb, done = [], threading.Event()

    def watch():
        while not done.wait(0.2):
            sizes_mb.append(psutil.Process().memory_info().rss / 1e6)

    with tempfile.TemporaryDirectory() as data:
        threading.Thread(target=watch).start()
        options = "--participant p --tracker sim://rate_hz=150 --autopilot --pages 700 --seed 1"
        with Path(data, "out.txt").open("w") as out, redirect_stdout(out):
            main(["run", "best-choice", *options.split(), "--data", data])
        done.set()
        samples = Session(session_folders(Path(data))[0]).parts[0].recording.samples()
    quarters = (f"{sizes_mb[int(len(sizes_mb) * part)]:.0f}" for part in (0.25, 0.5, 0.75, 0.95))
    print(f"{len(samples) / 150 / 3600:.1f} simulated hours; MB by quarter: {', '.join(quarters)}")


if __name__ == "__main__":
    for drift in (100e-6, -100e-6):
        print(f"Clock error at {drift * 1e6:+.0f} ppm: {clock_error_ms(drift):.2f} ms at worst")
    memory()
