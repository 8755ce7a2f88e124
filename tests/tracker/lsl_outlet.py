"""A real LSL outlet in a process of its own."""

import json
import subprocess
import sys
import time


class Outlet:
    """Sends `values` over and over; "n" among them stands for the sample's number."""

    def __init__(self, name, channels, values, **settings):
        self._settings = {"name": name, "channels": channels, "values": values, **settings}
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, json.dumps(self._settings)],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdout.readline()

    def stop(self):
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()


def serve(name, channels, values, source_id="", rate_hz=200, ahead_s=0, repeats=1, kind="double64"):
    import pylsl

    info = pylsl.StreamInfo(name, "Gaze", len(values), rate_hz, kind, source_id)
    parent = info.desc().append_child("channels")
    for channel in channels:
        node = parent.append_child("channel")
        for tag, text in channel.items():
            node.append_child_value(tag, text)
    outlet = pylsl.StreamOutlet(info)
    print("ready", flush=True)
    pairs = [(time.perf_counter(), pylsl.local_clock(), time.perf_counter()) for _ in range(5)]
    start_s, lsl_start_s, _ = min(pairs, key=lambda pair: pair[2] - pair[0])
    for number in range(120 * rate_hz):  # ends by itself if the tests are killed
        time.sleep(max(start_s + number / rate_hz - time.perf_counter(), 0))
        special = {"n": number, "due_s": start_s + number / rate_hz}
        sample = [special.get(value, value) for value in values]
        for _ in range(repeats):
            outlet.push_sample(sample, lsl_start_s + number / rate_hz + ahead_s)


if __name__ == "__main__":
    serve(**json.loads(sys.argv[1]))
