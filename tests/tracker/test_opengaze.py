import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.devices.gazepoint import interpret
from tracker.devices.opengaze import MAX_MESSAGE_BYTES, Decoder, encode, to_reading
from tracker.samples import Reading


def record(number, **more):
    return encode("REC", CNT=number, TIME=number / 60, BPOGX=0.25, BPOGY=0.5, BPOGV=1, **more)


def read(*chunks):
    decoder = Decoder()
    return [item for chunk in chunks for m in decoder.feed(chunk) if (item := interpret(m))]


def counters(output):
    return [item.counter for item in output if isinstance(item, Reading)]


def test_every_good_record_survives_random_cuts_and_the_bad_one_is_counted():
    records = [record(number) for number in range(1000)]
    stream = b"".join([*records[:400], b'\r\n<REC CNT="9" BPO', *records[400:], b"\r\n\r\n"])
    cuts = sorted(random.Random(1).sample(range(len(stream)), 3000))
    output = read(*(stream[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)))
    assert counters(output) == list(range(1000))
    assert [item.kind for item in output if not isinstance(item, Reading)] == ["malformed"]


@given(st.binary(max_size=300))
def test_a_record_after_any_rubbish_is_kept(rubbish):
    assert counters(read(rubbish, record(7)))[-1] == 7


def test_an_endless_line_is_not_buffered():
    decoder = Decoder()
    for _ in range(20):
        decoder.feed(b"x" * 50_000)
        assert len(decoder._rest) <= MAX_MESSAGE_BYTES
    assert decoder.feed(record(1))[-1].fields["CNT"] == "1"


def test_replies_without_spaces_and_markers_without_escapes():
    (reply,) = Decoder().feed(b'<ACK ID="USER_DATA" VALUE="a=b c"DUR="0" />\r\n')
    assert reply.fields == {"ID": "USER_DATA", "VALUE": "a=b c", "DUR": "0"}
    echoed = record(3)[:-5] + b' USER="x" CNT="99" <y>" />\r\n'
    assert counters(read(echoed)) == [3]


@given(st.text(st.characters(min_codepoint=32, codec="utf-8")))
def test_any_marker_stays_one_message(text):
    (message,) = Decoder().feed(encode("SET", ID="USER_DATA", VALUE=text))
    assert message.fields == {"ID": "USER_DATA", "VALUE": text}


def test_each_field_lands_in_its_own_place_and_unit():
    names = "CNT TIME BPOGX BPOGY LPOGX LPOGY RPOGX RPOGY LPUPILD RPUPILD LPD RPD LEYEZ FPOGID"
    values = "5 1.5 0.11 0.12 0.21 0.22 0.31 -0.32 0.004 0.005 15 16 0.62 8"
    fields = dict(zip(names.split(), values.split(), strict=True))
    flags = dict.fromkeys(
        ["BPOGV", "LPOGV", "RPOGV", "LPUPILV", "RPUPILV", "LPV", "RPV", "FPOGV"], "1"
    )
    reading = to_reading(fields | flags)
    expected = (1.5, 5, 0.11, 0.12, 0.21, 0.22, 0.31, -0.32, 4, 5, 15, 16, 620, 8)
    assert reading[:14] == pytest.approx(expected)


def test_only_the_flag_says_whether_gaze_is_valid():
    assert math.isnan(to_reading({"BPOGX": "0.4", "BPOGY": "0.4", "BPOGV": "0"}).x)
    in_saccade = {"BPOGX": "0", "BPOGY": "1.2", "BPOGV": "1", "FPOGV": "0"}
    assert to_reading(in_saccade)[2:4] == (0, 1.2)


def test_the_eyes_places_and_the_ticks():
    fields = {"BPOGV": "0", "TIME_TICK": "5000", "LPV": "1", "RPV": "0"}
    fields |= {"LPCX": "0.26", "LPCY": "0.46", "RPCX": "0.65", "RPCY": "0.44"}
    expected = (0.26, 0.46, math.nan, math.nan, 5)
    assert to_reading(fields, 0.001)[15:] == pytest.approx(expected, nan_ok=True)
    assert math.isnan(to_reading(fields).host_s)


@given(st.sampled_from(["CNT", "TIME", "BPOGX", "BPOGV", "USER"]), st.text('01.,e"&<>\n inf'))
def test_the_quick_way_gives_what_the_general_one_does(name, text):
    fields = {"CNT": 2, "TIME": 1, "BPOGX": 0.25, "BPOGY": 0.5, "BPOGV": 1, "USER": 0}
    data = encode("REC", **fields | {name: "HERE"}).replace(b"HERE", text.encode())
    decoder = Decoder()
    decoder.feed(encode("REC", **fields) * 2)
    assert decoder.lone_record(encode("REC", **fields), 1).fields["BPOGX"] == "0.25"
    if quick := decoder.lone_record(data, 1):
        (general,) = read(data)
        assert (str(quick[:14]), dict(quick.fields)) == (str(general[:14]), general.fields)
