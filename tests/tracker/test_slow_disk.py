import time
from io import FileIO
from pathlib import Path
from threading import Event

from tracker import Screen
from tracker.recording import appender
from tracker.recording.reader import Recording
from tracker.recording.writer import Recorder
from tracker.samples import SAMPLE_STRUCT, SAMPLE_TYPES


def test_a_stall_of_500_ms_at_1000_hz_loses_nothing_and_holds_up_no_sample(monkeypatch):
    stalled, freed, gave_up = Event(), Event(), Event()

    class Stalling(FileIO):
        def write(self, data):
            stalled.set()
            if not freed.wait(20):
                gave_up.set()
            return super().write(data)

    monkeypatch.setattr(appender, "FileIO", Stalling)
    recorder = Recorder(Path(), "sim", Screen(800, 600), simulated=True)
    assert stalled.wait(20)
    for number in range(1, 1001):
        values = [number] * len(SAMPLE_TYPES)
        recorder.add_sample(SAMPLE_STRUCT.pack(*values), {"CNT": str(number)})
        time.sleep(0.001)
        if number == 500:  # The disk moves again only now, so no sample can have waited for it.
            freed.set()
    recorder.close()
    assert not gave_up.is_set()
    assert Recording(Path()).samples()["counter"].tolist() == list(range(1, 1001))
    assert next(Recording(Path()).device_fields()).count(b"\n") == 1 + 1000
