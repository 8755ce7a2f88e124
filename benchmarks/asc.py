"""How fast ASC files are read, beside pymovements (`pip install pymovements`).

    python benchmarks/asc.py ../shared/data/recordings

Both read the file into samples, events and messages; gazelab also cuts it into pages. Neither
writes anything. Each figure is the best of several runs, taken in turns.
"""

import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import pymovements

from tracker import Screen
from tracker.files.vendors import read_vendor_file
from tracker.files.vendors.study import study_tables

SCREEN = Screen(1024, 768)
# pymovements 0.28 raises on the files that announce HTARGET.
SMALL = ["mono2000.asc", "mono1000_input.asc"]
_TIMESTAMP = re.compile(r"\b\d{7,8}\b(?!\.)")


def ours(path: Path) -> int:
    return len(study_tables(read_vendor_file(path, SCREEN), "p", SCREEN)["samples"])


def theirs(path: Path) -> int:
    with warnings.catch_warnings(action="ignore"):
        return len(pymovements.gaze.from_asc(path, events=True, messages=True).samples)


def repeated(source: Path, times: int, folder: Path) -> Path:
    """The file's trials over and over, each round a minute after the one before."""
    text = source.read_text(encoding="utf-8")
    start = text.rindex("\n", 0, text.index("TRIALID")) + 1
    pieces = _TIMESTAMP.split(text[start:])
    stamps_ms = [int(stamp) for stamp in _TIMESTAMP.findall(text[start:])]
    path = folder / f"{source.stem} x{times}"
    with path.open("w", encoding="utf-8") as file:
        file.write(text[:start])
        for turn in range(times):
            stamps = [*(str(stamp_ms + 60_000 * turn) for stamp_ms in stamps_ms), ""]
            file.write("".join(map(str.__add__, pieces, stamps)))
    return path


def timed(read: Callable[[Path], int], path: Path) -> tuple[float, int]:
    start_s = perf_counter()
    samples = read(path)
    return perf_counter() - start_s, samples


def compare(path: Path, runs: int, with_peer: bool = True) -> None:
    readers = [ours, theirs] if with_peer else [ours]
    rounds = [[timed(read, path) for read in readers] for _ in range(runs)]
    (our_s, samples), *peer = (min(results) for results in zip(*rounds, strict=True))
    line = f"{path.name:24}{samples:>10,}{samples / our_s:>14,.0f}"
    for their_s, their_samples in peer:
        assert their_samples == samples, their_samples
        line += f"{samples / their_s:>16,.0f}{their_s / our_s:>7.1f}x"
    print(line, flush=True)


def main(recordings: Path) -> None:
    folder = recordings / "eyelink_asc"
    print(f"{'file':24}{'samples':>10}{'gazelab /s':>14}{'pymovements /s':>16}{'ratio':>8}")
    for name in SMALL:
        compare(folder / name, runs=5)
    with tempfile.TemporaryDirectory() as scratch:
        compare(repeated(folder / "mono2000.asc", 25, Path(scratch)), runs=2)
        compare(repeated(folder / "mono2000.asc", 200, Path(scratch)), runs=2, with_peer=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
