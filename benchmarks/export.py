"""How long a large study takes to export in each format, and how much memory that needs.

    python benchmarks/export.py SCRATCH [--sessions 100] [--formats tables parquet xlsx bids]

Half of the sessions are image search and half reading: simulated gaze of about 30 minutes at
150 Hz, with all the fields that a Gazepoint sends. They are copies of two sessions. SCRATCH needs
0.35 GB for each, or half of that with --links, where the copies share their files and are thus
read from memory and not from the disk. A study that SCRATCH holds already is used again.
"""

import json
import os
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from time import perf_counter, process_time, sleep

import numpy as np
import polars as pl
import psutil

from experiment.session.stored import HEADER, Session, session_folders
from tracker.recording.seal import SEAL, Seal, seal

GAZELAB = [sys.executable, "-P", "-m", "experiment"]
RUNS = {"search": "image-search --pages 140", "reading": "reading --pages 23"}


def add_device_fields(session: Session) -> None:
    recording = session.parts[0].recording
    samples = recording.samples()
    random, count = np.random.default_rng(1), len(samples)
    time_s, fixation = samples["device_s"] + 1000, np.arange(count) // 40

    def wobble(middle: float, spread: float) -> np.ndarray:
        return middle + random.normal(0, spread, count)

    fields = {"sample": np.arange(count), "CNT": samples["counter"], "TIME": time_s}
    fields["TIME_TICK"] = (time_s * 1e7).astype(np.int64)
    for eye, side in {"F": "", "L": "left_", "R": "right_", "B": ""}.items():
        x, y = samples[f"{side}x_px"] / 1920, samples[f"{side}y_px"] / 1080
        fields |= {f"{eye}POGX": x, f"{eye}POGY": y, f"{eye}POGV": np.isfinite(x).astype(int)}
    start_s = time_s[fixation * 40]
    fields |= {"FPOGS": start_s, "FPOGD": time_s - start_s, "FPOGID": fixation}
    for eye in "LR":
        middles = {"PCX": 0.3, "PCY": 0.45, "PD": 18.0, "PS": 1.0, "EYEX": -0.03, "EYEY": 0.02}
        middles |= {"EYEZ": 0.6, "PUPILD": 0.004}
        fields |= {eye + name: wobble(value, abs(value) / 100) for name, value in middles.items()}
        fields[f"{eye}PV"] = fields[f"{eye}PUPILV"] = fields[f"{eye}POGV"]
    table = pl.DataFrame(fields).fill_nan(0).with_columns(CX=0.5, CY=0.5, CS=0, USER=0)
    table.write_csv(recording.folder / "device-1.csv", float_precision=5, line_terminator="\r\n")
    seal(session.path, [recording.folder / "device-1.csv"])
    print(f"{session.protocol_name}: {count / 9000:.0f} minutes, {session.pages} pages")


def make_study(scratch: Path, sessions: int, links: bool) -> None:
    for name, protocol in RUNS.items():
        run = f"run {protocol} --participant {name} --tracker sim://rate_hz=150 --autopilot"
        command = [*GAZELAB, *run.split(), "--seed", "1", "--data", scratch / "originals"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    originals = [Session(path) for path in session_folders(scratch / "originals")]
    for session in originals:
        add_device_fields(session)
    for number in range(sessions):
        session, copy = originals[number % 2], scratch / "study" / f"p{number:03}"
        shutil.copytree(session.path, copy, copy_function=os.link if links else shutil.copyfile)
        for name in (HEADER, SEAL):  # which must not be links
            (copy / name).unlink()
        shutil.copyfile(session.path / SEAL, copy / SEAL)
        header = session.header | {"participant": copy.name, "uid": f"{number:016x}"}
        (copy / HEADER).write_text(json.dumps(header), "utf-8")
        seal(copy, [copy / HEADER], headers=[HEADER])


def measure(study: Path, out: Path, options: list[str]) -> None:
    start_s, before, peak = perf_counter(), os.times(), 0
    command = psutil.Popen([*GAZELAB, "export", study, "--out", out, *options])
    while command.poll() is None:
        try:
            family = [command, *command.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in family))
        except psutil.NoSuchProcess:
            continue
        sleep(0.2)
    seconds, cpu_s = perf_counter() - start_s, sum(os.times()[2:4]) - sum(before[2:4])
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    print(
        f"{' '.join(options)}: {seconds:.1f} s ({cpu_s:.1f} s of CPU), "
        f"{peak / 1e6:.0f} MB of memory in all processes, {size / 1e9:.2f} GB written"
    )
    shutil.rmtree(out)


def measure_seals(study: Path, out: Path) -> None:
    """Sealing every session and verifying it, beside an export, both in processor time."""
    before = os.times()
    subprocess.run([*GAZELAB, "export", study, "--out", out], check=True, stdout=subprocess.DEVNULL)
    export_s = sum(os.times()[2:4]) - sum(before[2:4])
    shutil.rmtree(out)
    sealing_s = verifying_s = 0.0
    for path in session_folders(study):
        start_s = process_time()
        found = Seal(path)
        assert not any(found.problem(path / name) for name in found.files)
        verifying_s += process_time() - start_s
        copy = Path(shutil.copytree(path, out, copy_function=os.link, ignore=lambda *_: [SEAL]))
        start_s = process_time()
        seal(copy, copy.rglob("*"))
        sealing_s += process_time() - start_s
        shutil.rmtree(copy)
    print(
        f"Beside an export's {export_s:.1f} s of CPU, sealing takes {sealing_s / export_s:.1%} "
        f"and checking the seals {verifying_s / export_s:.1%}"
    )


def main() -> None:
    parser = ArgumentParser()
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--sessions", type=int, default=100)
    parser.add_argument("--formats", nargs="*", default=["tables", "parquet", "xlsx", "bids"])
    parser.add_argument("--links", action="store_true")
    parser.add_argument("--pseudonymise", action="store_true")
    parser.add_argument("--seals", action="store_true", help="what sealing and verifying cost")
    args = parser.parse_args()
    if not (args.scratch / "study").exists():
        make_study(args.scratch, args.sessions, args.links)
    if args.seals:
        measure_seals(args.scratch / "study", args.scratch / "out")
    for name in args.formats:
        options = ["--format", name, *["--pseudonymise"] * args.pseudonymise]
        measure(args.scratch / "study", args.scratch / "out", options)


if __name__ == "__main__":
    main()
