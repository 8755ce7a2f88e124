"""What turning a page costs the display, beside 24 `ImageStim`s, and how soon labels follow it.

xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/pages.py [IMAGE_FOLDER]
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from statistics import median, quantiles
from time import perf_counter
from types import SimpleNamespace

from experiment.display.monitors import find_monitor
from experiment.scenarios.base import Materials
from experiment.screens.canvas import Style
from experiment.session.plan import Request, make_plan
from experiment.session.progress import Progress
from experiment.session.stored import Session, session_folders
from experiment.settings.protocol import load_protocol
from experiment.settings.sections import Images
from tracker.emulator import Emulator

PAGES = 20


def page_turns(folder):
    monitor = find_monitor(1)
    from psychopy import visual

    from experiment.display.window import PsychoPyDisplay

    size = monitor.width_px, monitor.height_px
    protocol, materials = load_protocol("best-choice"), Materials(Images(folder=folder))
    plan = make_plan(materials, protocol, Style(*size, protocol.texts), Request(1, PAGES))
    display = PsychoPyDisplay(size, monitor)
    times = {"load": [], "show": [], "24 ImageStims, built": [], "24 ImageStims, shown": []}

    def timed(name, work, *arguments):
        start_s = perf_counter()
        result = work(*arguments)
        times[name].append((perf_counter() - start_s) * 1000)
        return result

    def build(areas):
        # From tiles that are in memory and at their final size, which favours the peer.
        tiles = [materials.images.tile(area.item, area.box.w_px) for area in areas]
        places = [(a.box.centre[0] - size[0] / 2, size[1] / 2 - a.box.centre[1]) for a in areas]
        pairs = zip(tiles, places, strict=True)
        return [
            visual.ImageStim(display._window, tile, pos=at, size=tile.size) for tile, at in pairs
        ]

    def draw(stims):
        for stim in stims:
            stim.draw()
        display._window.flip()

    for index in Random(1).sample(range(PAGES), PAGES):
        view = (
            plan.blocks[0].trial(index, SimpleNamespace(progress=Progress(), stage=None)).views[0]
        )
        view.prepare()  # a session draws this on another thread, during the cross
        timed("load", display.load, view)
        timed("show", display.show, view)
        timed("24 ImageStims, shown", draw, timed("24 ImageStims, built", build, view.cue.areas))
    display.close()
    for name, values in times.items():
        print(f"{name}: {median(values):.1f} ms")
    ours = median(times["load"]) + median(times["show"])
    print(f"load and show, over building: {ours / median(times['24 ImageStims, built']):.3f}")


def label_delays(*options):
    with tempfile.TemporaryDirectory() as data:
        command = f"-m experiment run best-choice --participant b --pages {PAGES} --autopilot"
        arguments = [*command.split(), "--no-calibration", "--data", data, *options]
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        events = Session(session_folders(Path(data))[0]).events("labels")
    first = {event["page"]: event["latency_ms"] for event in reversed(events)}
    delays = list(first.values())
    return (
        f"median {median(delays):.1f} ms, 90th percentile {quantiles(delays, n=10)[-1]:.1f} ms; "
        f"{len(events) - len(first)} of {len(first)} pages labelled again for a late sample"
    )


if __name__ == "__main__":
    with Emulator(rate_hz=150) as emulator:
        print("Labels, short pages over TCP:", label_delays("--tracker", emulator.address))
    human = label_delays("--tracker", "sim://rate_hz=150", "--human-pace", "--pages", "10")
    print("Labels, pages of human length:", human)
    page_turns(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
