"""The CPU that the infolog's logger uses while idle, with a 150 Hz tracker. It needs a screen:

xvfb-run -a -s "-screen 0 1920x1080x24" python benchmarks/logger.py
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tracker.emulator import Emulator

SECONDS = 20


def cpu_s(process):
    return sum(sum(one.cpu_times()[:2]) for one in [process, *process.children(recursive=True)])


with tempfile.TemporaryDirectory() as folder, Emulator(rate_hz=150) as emulator:
    command = ["infolog", "record", "--tracker", emulator.address, "--log", Path(folder, "log")]
    logger = psutil.Popen([sys.executable, "-m", "experiment", *command], stdout=subprocess.PIPE)
    logger.stdout.readline()
    time.sleep(1)
    subprocess.run(["xdotool", "click", "1"], check=True)  # so that gaze is being kept
    time.sleep(2)
    before_s = cpu_s(logger)
    time.sleep(SECONDS)
    print(f"Idle, with acquisition: {(cpu_s(logger) - before_s) / SECONDS:.1%} of one core")
    logger.terminate()
    logger.communicate()
