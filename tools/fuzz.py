"""Fuzzes a parser with atheris, guided by coverage. Run it from the project's root.

    python -m tools.fuzz opengaze|facelab|asc CORPUS -max_total_time=180 -timeout=5

Whatever the input, the parser must not crash, hang or hoard bytes, and must keep the good record
that follows it. `CORPUS` is a scratch folder, which is seeded on first use.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tracker"]):
    from tests.tracker.facelab_server import packet
    from tests.tracker.test_vendor_files import ASC, SCREEN, load
    from tracker import GazelabError
    from tracker.devices import gazepoint, opengaze
    from tracker.devices.facelab import driver, packets

RECORD = opengaze.encode("REC", CNT=7, TIME=1.5, BPOGX=0.25, BPOGY=0.5, BPOGV=1, USER="a&b")
LAST_BLOCK = b"""
START 900000000 LEFT SAMPLES EVENTS
SAMPLES GAZE LEFT RATE 500.00 TRACKING CR FILTER 2
900000000 11.0 12.0 777.0 ...
900000002 11.0 12.0 777.0 ...
900000004 11.0 12.0 777.0 ...
"""
SCRATCH = Path(tempfile.mkdtemp()) / "fuzzed.asc"


def in_pieces(data):
    size = 1 + (data[0] if data else 0)
    return [data[start : start + size] for start in range(0, len(data), size)]


def fuzz_opengaze(data):
    decoder, items = opengaze.Decoder(), []
    for piece in [*in_pieces(data), RECORD]:
        items += map(gazepoint.interpret, decoder.feed(piece))
        assert len(decoder._rest) <= opengaze.MAX_MESSAGE_BYTES
    assert (items[-1].counter, items[-1].x) == (7, 0.25)


def fuzz_facelab(data):
    decoder, items = packets.Decoder(), []
    # The bad bytes can be the start of a packet that the first good one completes.
    for piece in [*in_pieces(data), packet(FRAME_NUM=6), packet(FRAME_NUM=7)]:
        items += decoder.feed(piece)
        assert len(decoder._rest) <= 2 * packets.MAX_OBJECT_BYTES
    good = [item for item in items if isinstance(item, packets.Packet) and not item.unknown_gaze]
    readings = [driver.to_reading(item.fields, (SCREEN.width_px, 500), False) for item in good]
    assert readings[-1].counter == 7


def fuzz_asc(data):
    try:
        tables, _ = load(b"** CONVERTED FROM a.edf\n" + data + LAST_BLOCK, SCRATCH)
    except GazelabError:
        return
    assert tables["pages"]["page"].is_unique().all()
    assert tables["samples"]["x_px"].is_finite().all()
    assert (tables["samples"]["left_pupil_au"][-3:] == 777).all()


PARSERS = {
    "opengaze": (fuzz_opengaze, RECORD * 2 + b'<CAL ID="CALIB_START_PT" CALX="0.1" CALY="1" />\n'),
    "facelab": (fuzz_facelab, packet() * 2),
    "asc": (fuzz_asc, ASC.encode()),
}

if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in PARSERS:
        sys.exit(__doc__)
    (fuzz, seed), corpus = PARSERS[sys.argv[1]], Path(sys.argv[2])
    corpus.mkdir(exist_ok=True)
    (corpus / "seed").write_bytes(seed)
    atheris.Setup([sys.argv[0], f"-artifact_prefix={corpus}/", *sys.argv[2:]], fuzz)
    atheris.Fuzz()
