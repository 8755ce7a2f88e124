"""Live gaze at 150 Hz: gazelab, PyGaze, ioHub and a bare reader, against one emulator.

    pip install python-pygaze lxml psychopy-eyetracker-gazepoint
    xvfb-run -a python benchmarks/live.py [ROUNDS] [CLIENT ...]

ioHub listens on every interface, so this moves itself into a network namespace that has only
loopback. That needs Linux, `unshare` and `ip`. Each sample's x position is its number, which lets
every client be timed through the call that experiments use.

Idle: from sending to being visible in the experiment's process. Busy: the newest sample's age
after 200 ms of pure Python; 3.3 ms is the ideal median. CPU: all of a client's processes, while
it is polled at 60 Hz. The bare reader keeps nothing and parses one field, so it is the limit.
"""

import json
import mmap
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from time import perf_counter

import psutil

CLIENTS = ("gazelab", "pygaze", "iohub", "iohub-tuned", "bare")
NUMBERS = 10_000
IDLE_S, BUSY_TRIALS, CPU_S = 4, 20, 3


def gazelab(port):
    import tracker

    gaze = tracker.connect(f"gazepoint://127.0.0.1:{port}", screen=tracker.Screen(1000, 1000))
    return lambda: (sample := gaze.latest()) and sample.valid and sample.x_px / 1000, gaze.mark


def pygaze(port):
    from pygaze._eyetracker.opengaze import OpenGazeTracker

    gaze = OpenGazeTracker(ip="127.0.0.1", port=port, logfile="log.tsv")
    gaze.start_recording()
    return lambda: gaze.sample()[0], gaze.log


def iohub(port, tuned=False):
    from psychopy.iohub import launchHubServer
    from psychopy.iohub.devices.eyetracker import BinocularEyeSampleEvent

    settings = {"name": "tracker", "network_settings": {"ip_address": "127.0.0.1", "port": port}}
    if tuned:
        settings["device_timer"] = {"interval": 0.001}
    device = {"eyetracker.hw.gazepoint.gp3.EyeTracker": settings}
    hub = launchHubServer(
        experiment_code="live",
        session_code="one",
        datastore_name=str(Path(tempfile.mkdtemp(), "one")),
        Display={"reporting_unit_type": "pix"},
        **device,
    )
    gaze = hub.devices.tracker
    gaze.setRecordingState(True)
    x_field = BinocularEyeSampleEvent.CLASS_ATTRIBUTE_NAMES.index("left_gaze_x")
    left, _, right, _ = hub.devices.display.getCoordBounds()

    def newest():
        if tuned:
            x = (gaze.getLastGazePosition() or [None])[0]
        else:
            x = (sample := gaze.getLastSample()) and sample[x_field]
        return x is not None and (x - left) / (right - left)

    return newest, hub.sendMessageEvent


def bare(port):
    memory = memoryview(mmap.mmap(-1, 8)).cast("d")
    if os.fork():
        return lambda: memory[0], lambda text: None
    with socket.create_connection(("127.0.0.1", port)) as server:
        for group in ("POG_BEST", "DATA"):
            server.sendall(f'<SET ID="ENABLE_SEND_{group}" STATE="1" />\r\n'.encode())
        while data := server.recv(65536):
            if (start := data.rfind(b'BPOGX="')) >= 0:
                memory[0] = float(data[start + 7 : start + 14])
    os._exit(0)


def cpu_meter():
    """Finding the threads takes time, so it is done before the measurement."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    threads = [Path(f"/proc/{p.pid}/task/{t.id}/schedstat") for p in processes for t in p.threads()]
    return lambda: sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def be_client(name, port):
    start_s = perf_counter()
    position, mark = iohub(port, True) if name == "iohub-tuned" else globals()[name](port)

    def newest():
        return round((position() or 0) * NUMBERS)

    while not newest():
        time.sleep(0.001)
    result = {"connect_s": perf_counter() - start_s, "idle": [], "busy": [], "mark_ms": []}
    time.sleep(1)

    last, end_s = newest(), perf_counter() + IDLE_S
    while perf_counter() < end_s:
        if (number := newest()) != last:
            result["idle"].append((last := number, perf_counter()))
        time.sleep(0.00005)

    for trial in range(BUSY_TRIALS):
        end_s = perf_counter() + 0.2 + Random(trial).random() / 150
        while perf_counter() < end_s:
            sum(range(50))
        result["busy"].append((newest(), perf_counter()))

    cpu_s = cpu_meter()
    start_s, start_cpu_s = perf_counter(), cpu_s()
    while perf_counter() < start_s + CPU_S:
        newest()
        time.sleep(1 / 60)
    result["cpu"] = (cpu_s() - start_cpu_s) / (perf_counter() - start_s)

    for number in range(20):
        start_s = perf_counter()
        mark(f"marker {number}")
        result["mark_ms"].append((perf_counter() - start_s) * 1000)
        time.sleep(0.01)
    Path("result.json").write_text(json.dumps(result))
    for child in psutil.Process().children(recursive=True):  # the peers can hang on closing
        child.kill()
    os._exit(0)


def measure(name):
    from tracker.emulator import Emulator

    sent_s = {}

    class Stamping(Emulator):
        def _record(self, reading):
            number = reading.counter % (NUMBERS - 1) + 1
            x = number / NUMBERS
            record = super()._record(
                reading._make((*reading[:2], *[x, 0.5] * 3, 4, 4, *reading[10:]))
            )
            sent_s[number] = perf_counter()
            return record

    with Stamping(rate_hz=150) as emulator, tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, os.path.realpath(__file__), "--client", name, str(emulator.port)]
        subprocess.run(command, cwd=folder, check=True, timeout=120, stdout=subprocess.DEVNULL)
        result = json.loads(Path(folder, "result.json").read_text())
    for key in ("idle", "busy"):  # ioHub now and then gives a position that was never sent
        result[key] = [
            (seen_s - sent_s[number]) * 1000 for number, seen_s in result[key] if number in sent_s
        ]
    return result


def compare(rounds, names):
    import numpy as np

    results = {name: [] for name in names}
    for _ in range(rounds):
        for name in names:
            results[name].append(measure(name))
    print("client        idle ms (median / 99%)  busy ms (median / 99%)  CPU  mark ms  connect s")
    for name, runs in results.items():
        pooled = {key: np.hstack([run[key] for run in runs]) for key in runs[0]}
        idle, busy = (np.percentile(pooled[key], [50, 99]) for key in ("idle", "busy"))
        cpu, mark_ms, connect_s = (
            np.median(pooled[key]) for key in ("cpu", "mark_ms", "connect_s")
        )
        print(
            f"{name:12} {idle[0]:12.2f} / {idle[1]:<8.2f} {busy[0]:12.1f} / {busy[1]:<8.1f}"
            f"{cpu:5.1%} {mark_ms:7.2f} {connect_s:9.2f}"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--client"]:
        be_client(sys.argv[2], int(sys.argv[3]))
    elif "ALONE" not in os.environ:
        inside = ["sh", "-c", 'ip link set lo up && ALONE=1 exec "$@"', "sh", sys.executable]
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", *inside, *sys.argv])
    else:
        compare(int(sys.argv[1]) if len(sys.argv) > 1 else 3, sys.argv[2:] or CLIENTS)
