"""Live gaze at 150 Hz: gazelab, PyGaze, ioHub and a bare reader, against one independent server.

    pip install python-pygaze lxml psychopy-eyetracker-gazepoint
    xvfb-run -a python benchmarks/live.py [RUNS] [CLIENT ...]

Five runs of gazelab, pygaze and bare take three minutes. Name iohub and iohub-tuned to add them.
ioHub listens on every interface, so this moves itself into a network namespace that has only
loopback. That needs Linux, `unshare` and `ip`. Each sample's x position is its number, which lets
every client be timed through the call that experiments use.

Idle: from sending to being visible in the experiment's process. Busy: the newest sample's age
after 200 ms of pure Python; 3.3 ms is the ideal median. CPU: all of a client's processes, while
it is polled at 60 Hz. The bare reader keeps nothing and parses one field, so it is the limit.
"""

import contextlib
import json
import mmap
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from random import Random
from statistics import median, quantiles
from time import perf_counter

import psutil

CLIENTS = ("gazelab", "pygaze", "bare")
NUMBERS = 10_000
IDLE_S, BUSY_TRIALS, CPU_S = 4, 10, 3
RATE_HZ = 150
REPLIES = {
    "PRODUCT_ID": ' VALUE="GP3HD" BUS="USB3" RATE="150"',
    "SCREEN_SIZE": ' X="0" Y="0" WIDTH="1000" HEIGHT="1000"',
    "TIME_TICK_FREQUENCY": ' FREQ="10000000"',
}
GROUPS = {
    "COUNTER": 'CNT="{n}"',
    "TIME": 'TIME="{t:.5f}"',
    "TIME_TICK": 'TIME_TICK="{tick}"',
    "POG_FIX": 'FPOGX="{x:.5f}" FPOGY="0.50000" FPOGS="1.00000" FPOGD="0.10000" FPOGID="9" '
    'FPOGV="1"',
    **{
        f"POG_{eye}": f'{eye[0]}POGX="{{x:.5f}}" {eye[0]}POGY="0.50000" {eye[0]}POGV="1"'
        for eye in ("LEFT", "RIGHT", "BEST")
    },
    **{
        f"{group}_{eye}": text.replace("?", eye[0])
        for group, text in {
            "PUPIL": '?PCX="0.40000" ?PCY="0.45000" ?PD="15.50000" ?PS="1.00000" ?PV="1"',
            "EYE": '?EYEX="0.03000" ?EYEY="0.01000" ?EYEZ="0.65000" ?PUPILD="0.00400" ?PUPILV="1"',
        }.items()
        for eye in ("LEFT", "RIGHT")
    },
    "CURSOR": 'CX="0.50000" CY="0.50000" CS="0"',
    "USER_DATA": 'USER="0"',
}
"""The fields of a GP3's records."""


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


def serve(server, sent_s):
    """An Open Gaze server that shares no code with gazelab. It serves one client until it goes."""
    client = server.accept()[0]
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    enabled, rest, count, due_s = set(), b"", 0, perf_counter()
    with client, contextlib.suppress(OSError):
        while True:
            if select.select([client], [], [], max(due_s - perf_counter(), 0))[0]:
                if not (data := client.recv(65536)):
                    return
                *lines, rest = (rest + data).split(b"\r\n")
                for line in lines:
                    name, values = re.match(r'<.ET ID="(\w+)"(.*?) */>', line.decode()).groups()
                    if name.startswith("ENABLE_SEND_") and '"1"' in values:
                        enabled.add(name.removeprefix("ENABLE_SEND_"))
                    reply = f'<ACK ID="{name}"{values or REPLIES.get(name, "")} />\r\n'
                    client.sendall(reply.encode())
                continue
            count, due_s = count + 1, due_s + 1 / RATE_HZ
            if "DATA" in enabled:
                number = count % (NUMBERS - 1) + 1
                fields = " ".join(text for group, text in GROUPS.items() if group in enabled)
                now_s = perf_counter()
                fields = fields.format(n=count, t=now_s, tick=int(now_s * 1e7), x=number / NUMBERS)
                record = f"<REC {fields} />\r\n".encode()
                sent_s[number] = perf_counter()
                client.sendall(record)


def measure(name):
    sent_s = {}
    with socket.create_server(("127.0.0.1", 0)) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=serve, args=(server, sent_s), daemon=True).start()
        port = str(server.getsockname()[1])
        command = [sys.executable, os.path.realpath(__file__), "--client", name, port]
        subprocess.run(command, cwd=folder, check=True, timeout=120, stdout=subprocess.DEVNULL)
        result = json.loads(Path(folder, "result.json").read_text())
    idle, busy = (  # ioHub now and then gives a position that was never sent
        [(seen_s - sent_s[number]) * 1000 for number, seen_s in result[key] if number in sent_s]
        for key in ("idle", "busy")
    )
    return {
        "idle ms": median(idle),
        "idle 99%": quantiles(idle, n=100)[-1],
        "busy ms": median(busy),
        "CPU %": result["cpu"] * 100,
        "mark ms": median(result["mark_ms"]),
        "connect s": result["connect_s"],
    }


def compare(rounds, names):
    runs = [{name: measure(name) for name in names} for _ in range(rounds)]
    columns = list(runs[0][names[0]])
    print(f"Medians of {rounds} runs".ljust(20) + "".join(f"{column:>11}" for column in columns))
    for name in names:
        medians = (median(run[name][column] for run in runs) for column in columns)
        print(f"{name:20}" + "".join(f"{value:11.3f}" for value in medians))
    for name in names if "pygaze" in names else ():
        for column in ("idle ms", "CPU %") if name != "pygaze" else ():
            ratios = sorted(run["pygaze"][column] / run[name][column] for run in runs)
            each = ", ".join(f"{ratio:.2f}" for ratio in ratios)
            print(f"PyGaze's {column} over {name}'s: {median(ratios):.2f} ({each})")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--client"]:
        be_client(sys.argv[2], int(sys.argv[3]))
    elif "ALONE" not in os.environ:
        inside = ["sh", "-c", 'ip link set lo up && ALONE=1 exec "$@"', "sh", sys.executable]
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", *inside, *sys.argv])
    else:
        compare(int(sys.argv[1]) if len(sys.argv) > 1 else 5, sys.argv[2:] or CLIENTS)
