"""Outages, kills, clock drift and two simulated hours, all at 150 Hz.

python benchmarks/faults.py
"""

import tempfile
import threading
import time
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path
from random import Random

import psutil

import tracker
from experiment.cli import main
from experiment.session.stored import Session, session_folders
from tracker.clock import ClockMap
from tracker.emulator import Emulator
from tracker.recording.reader import Recording

SCREEN = tracker.Screen(1920, 1080)


def clock_error_ms(drift):
    """The worst over an hour, with 2 ms of mean jitter and a 200 ms stall every minute."""
    clock, random, worst_s = ClockMap(), Random(1), 0
    for true_s in (number / 150 for number in range(150 * 3600)):
        stalled_s = max(0.2 - (true_s + 30) % 60, 0)
        arrival_s = true_s + stalled_s + random.expovariate(500)
        error_s = abs(clock.to_host(700_000 + true_s * (1 + drift), arrival_s) - true_s)
        worst_s = max(worst_s, error_s * (true_s > 1))
    return worst_s * 1000


def seconds_until(condition):
    start_s = time.perf_counter()
    while not condition():
        time.sleep(0.001)
    return time.perf_counter() - start_s


def outages(emulator):
    faults = {
        "Dropped": (emulator.stop, emulator.start),
        "Silent": [partial(setattr, emulator, "silent", state) for state in (True, False)],
    }
    with tracker.connect(emulator.address, screen=SCREEN, record=False) as gaze:
        gaze.wait_for_samples()
        for name, (vanish, come_back) in faults.items():
            noticed_s, back_s = [], []
            for outage_s in (0.13, 0.57, 1.21, 2.65):
                vanish()
                noticed_s.append(seconds_until(lambda: gaze.lost))
                time.sleep(outage_s)
                come_back()
                back_s.append(seconds_until(lambda: not gaze.lost))
            print(f"{name}: noticed within {max(noticed_s):.2f} s, back within {max(back_s):.2f} s")


def kills(emulator):
    lost_ms = []
    for trial in range(15):
        with tempfile.TemporaryDirectory() as data:
            gaze = tracker.connect(emulator.address, screen=SCREEN, record=data)
            time.sleep(0.3 + trial * 0.007)
            killed_s = time.perf_counter()
            psutil.Process(gaze.pid).kill()
            seconds_until(lambda gaze=gaze: gaze.failure)
            with suppress(tracker.TrackerError):
                gaze.close()
            lost_ms.append((killed_s - Recording(gaze.folder).samples()["t_s"][-1]) * 1000)
    print(f"Killed: the last recorded sample was at most {max(lost_ms):.0f} ms old")


def memory():
    sizes_mb, done = [], threading.Event()

    def watch():
        while not done.wait(0.2):
            sizes_mb.append(psutil.Process().memory_info().rss / 1e6)

    with tempfile.TemporaryDirectory() as data:
        threading.Thread(target=watch, daemon=True).start()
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
    with Emulator(rate_hz=150) as server:
        outages(server)
        kills(server)
    memory()
