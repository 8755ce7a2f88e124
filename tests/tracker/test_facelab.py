import random
import socket
from itertools import pairwise
from math import isnan

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tracker
from tests.helpers import wait_for
from tests.tracker.contract import SCREEN, check_contract, check_outage
from tests.tracker.facelab_server import FIELDS, Sender, packet, root, wrap
from tracker.devices import make_driver
from tracker.devices.facelab.driver import to_reading
from tracker.devices.facelab.packets import MAX_OBJECT_BYTES, Decoder, Malformed, Packet
from tracker.errors import TrackerError

TIMING, GAZE = packet()[9:36], packet()[275:]
VERSION_5 = root(TIMING, wrap(43, b"\1\1" + wrap(39, bytes(range(1, 40)))))
transports = pytest.mark.parametrize("transport", ["tcp", "udp"])


def reading(data):
    (found,) = Decoder().feed(data)
    return to_reading(found.fields, (1000, 500), upwards=False)


def frames(found):
    return [item.fields["FRAME_NUM"] for item in found if isinstance(item, Packet)]


def test_every_field_is_read_from_its_offset():
    result = reading(packet())
    assert result[:4] == (0.5, 1, 0.25, 0.75)
    expected = {name: str(value) for name, (_, _, value) in FIELDS.items()}
    assert result.fields.items() >= (expected | {"GAZE_ITEM_NAME": "Screen"}).items()
    assert isnan(result.left_pupil_mm) and isnan(result.right_pupil_mm)


@pytest.mark.parametrize(
    "data",
    [
        packet(BLINKING=1),
        packet(GAZE_ON_SCREEN=0),
        packet(GAZE_QUAL_R=2),
        packet(GAZE_PIXEL_X=0, GAZE_PIXEL_Y=0),
        packet()[:278] + b"\0" + packet()[279:],
        root(TIMING),
    ],
    ids=["blink", "off screen", "low quality", "zeros", "invalid", "absent"],
)
def test_untracked_gaze_is_missing(data):
    result = reading(data)
    assert isnan(result.x) and isnan(result.y) and result[:2] == (0.5, 1)


@pytest.mark.parametrize("gaze", [GAZE, wrap(18, GAZE[3:45] + b"\0")], ids=["29", "18"])
def test_unknown_objects_are_skipped(gaze):
    unknown = wrap(43, b"\1\x09\x09")
    data = wrap(77, b"\1\x09") + root(TIMING, wrap(19, b"\1\2" + gaze + unknown), unknown)
    assert reading(data)[2:4] == (0.25, 0.75)


@given(st.integers(0, 2**32), st.lists(st.binary(max_size=60), min_size=1, max_size=12))
def test_good_packets_survive_any_cuts_and_any_rubbish_between_them(seed, rubbish):
    data = b"".join(junk + packet(FRAME_NUM=number) for number, junk in enumerate(rubbish))
    cuts = [0, *sorted(random.Random(seed).sample(range(len(data)), 30)), len(data)]
    decoder = Decoder()
    found = [item for start, end in pairwise(cuts) for item in decoder.feed(data[start:end])]
    good = [item for item in found if isinstance(item, Packet) and item.fields]
    assert frames(good) == list(range(len(rubbish)))


def test_no_damaged_byte_costs_more_than_its_own_packet():
    for offset in range(333):
        for value in (0, 9, 255):
            damaged = packet()[:offset] + bytes([value]) + packet()[offset + 1 :]
            assert frames(Decoder().feed(damaged + packet(FRAME_NUM=2)))[-1] == 2


def test_a_cut_packet_is_reported_once():
    found = Decoder().feed(packet()[:100] + packet(FRAME_NUM=2) + packet(FRAME_NUM=3))
    assert isinstance(found[0], Malformed) and frames(found) == [2, 3] and len(found) == 3


def test_endless_rubbish_is_reported_and_not_kept():
    decoder, rng = Decoder(), random.Random(1)
    found = [item for _ in range(20) for item in decoder.feed(rng.randbytes(50_000))]
    assert found and not frames(found) and len(decoder._rest) <= 2 * MAX_OBJECT_BYTES
    assert frames(decoder.feed(packet())) == [1]


@transports
def test_contract(transport):
    with Sender(transport) as sender:
        samples = check_contract(sender.address, at=(0.25, 0.75)).samples()
    assert {b - a for a, b in pairwise(samples["counter"])} == {1}


@transports
def test_outage(transport):
    with Sender(transport) as sender:
        check_outage(sender.address, sender.stop, sender.start)


def test_a_datagram_may_hold_several_packets_of_another_resolution_and_origin():
    def make(**changes):
        return packet(GAZE_PIXEL_X=500, GAZE_PIXEL_Y=250, **changes) * 2 + b"\x09\xff"

    with Sender("udp", make) as sender:
        address = sender.address.replace("udp", "transport=udp&size=2000x1000&origin=bottom")
        recording = check_contract(address, at=(0.25, 0.75))
    malformed = [notice for notice in recording.notices if notice["kind"] == "malformed"]
    assert len(recording.samples()["t_s"]) == 2 * len(malformed)


@transports
@pytest.mark.parametrize("data", [VERSION_5, VERSION_5[36:]], ids=["in the root", "alone"])
def test_version_5_is_refused(transport, data):
    with Sender(transport, lambda **_: data) as sender:
        driver = make_driver(sender.address, SCREEN)
        driver.open()
        with pytest.raises(TrackerError, match=r"version 5.*lsl://"):
            wait_for(lambda: driver.read(0.05))
        driver.close()


def test_one_version_5_packet_does_not_end_a_recording():
    with Sender("tcp", lambda **changes: packet(**changes) + VERSION_5) as sender:
        recording = check_contract(sender.address, at=(0.25, 0.75))
    assert "malformed" in {notice["kind"] for notice in recording.notices}


def test_packets_without_an_intersection_bring_a_warning():
    with Sender("udp", lambda **_: root(TIMING) * 40) as sender:
        driver = make_driver(sender.address, SCREEN)
        driver.open()
        (notice,) = wait_for(lambda: [item for item in driver.read(0.05) if hasattr(item, "kind")])
        driver.close()
    assert notice.kind == "warning" and "world model" in notice.details["message"]


def test_a_refused_connection_mentions_udp():
    with socket.socket() as closed, pytest.raises(TrackerError, match=r"\?udp"):
        closed.bind(("127.0.0.1", 0))
        tracker.connect(f"facelab://127.0.0.1:{closed.getsockname()[1]}", screen=SCREEN)


def test_udp_listens_on_loopback_and_refuses_a_port_in_use():
    first = make_driver("facelab://:0?udp", SCREEN)
    first.open()
    host, port = first._socket.getsockname()
    assert host == "127.0.0.1"
    second = make_driver(f"facelab://:{port}?udp", SCREEN)
    with pytest.raises(TrackerError, match="Cannot listen"):
        second.open()
    for driver in (first, second) * 2:
        driver.close()


@pytest.mark.parametrize("where", ["?upd", "?udp=no", "?transport=serial", "?size=1", ":port"])
def test_bad_addresses(where):
    with pytest.raises(TrackerError):
        make_driver(f"facelab://{where}", SCREEN)


def test_rubbish_is_not_searched_again_with_every_read(monkeypatch):
    tried = []
    monkeypatch.setattr("tracker.devices.facelab.packets._packet", tried.append)
    decoder = Decoder()
    for _ in range(100):
        decoder.feed(b"\x09" * 100)
    assert 0 < len(tried) <= 100 * 100
