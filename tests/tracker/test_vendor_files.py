import struct
from math import isnan
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker import GazelabError, Screen
from tracker.devices.opengaze import encode
from tracker.files.readings import read_readings
from tracker.files.vendors import read_vendor_file
from tracker.files.vendors.study import study_tables

SCREEN = Screen(1000, 500)

ASC = """\
** CONVERTED FROM a.edf
MSG 9000 DISPLAY_COORDS = 0 0 999 499
   1.5948e-05,  3.3821e-06
MSG 9990 TRIALID a
MSG 9991 !V IAREA RECTANGLE 1 10 20 110 70 first word
START 10000 LEFT SAMPLES EVENTS
SAMPLES GAZE LEFT RATE 2000.00 TRACKING CR FILTER 2 INPUT
SFIX L 10000
10000\t  100.0\t  200.0\t  800.0\t 127.0\t...
10000\t  101.0\t  -20.0\t  801.0\t 127.0\t...
10001\t   .\t   .\t    0.0\t 127.0\t...
10001\t  103.0\t  203.0\t  803.0\t 126.0\t...
EFIX L 10000 10000 1 100.5 90.0 800
MSG 10001 -4 shown
END 10002 SAMPLES EVENTS
MSG 10010 TRIAL_RESULT 0
MSG 10011 !V TRIAL_VAR condition very easy
MSG 10012 !V TRIAL_VAR Order random
MSG 10990 TRIALID a
START 11000 RIGHT SAMPLES EVENTS
SAMPLES GAZE RIGHT HTARGET RATE 500.00 TRACKING CR FILTER 2
11000 300.0 400.0 900.0 ...
11002 301.0 401.0 901.0 ...
11004 302.0 402.0 902.0 ...
MSG 11005 TRIAL_RESULT 1
11006 303.0 403.0 903.0 ...
11008 304.0 404.0 904.0 ...
EFIX R 11006 11008 4 303.5 403.5 903
"""


def load(content, name="file.txt"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    contents = read_vendor_file(Path(name), SCREEN)
    return study_tables(contents, "p", contents.screen or SCREEN), contents.notes


def test_asc_keeps_eyes_apart_when_they_change_between_blocks():
    tables, notes = load(ASC)
    samples = tables["samples"]
    assert notes == []
    assert samples["page"].to_list() == ["a"] * 4 + ["a-2"] * 3 + [None] * 2
    assert samples["t_ms"].to_list() == [0, 0.5, 1, 1.5, 0, 2, 4, None, None]
    assert samples["y_px"].to_list() == [200, -20, None, 203, 400, 401, 402, 403, 404]
    assert samples["left_pupil_au"].to_list() == [800, 801, None, 803] + [None] * 5
    assert samples["right_x_px"].to_list() == [None] * 4 + [300, 301, 302, 303, 304]
    assert samples["input"].to_list() == ["127.0"] * 3 + ["126.0"] + [None] * 5
    assert samples["device_fixation"].to_list() == [1, 1] + [None] * 5 + [2, 2]


def test_asc_messages_describe_the_pages():
    tables, _ = load(ASC)
    pages = tables["pages"].select("duration_ms", "screen_w_px", "condition", "vendor_Order")
    assert pages.rows() == [(2, 1000, "very easy", "random"), (6, 1000, None, None)]
    aoi = tables["aois"].select("page", "aoi", "x_px", "y_px", "w_px", "h_px", "label")
    assert aoi.rows() == [("a", "1", 10, 20, 100, 50, "first word")]
    assert tables["markers"].filter(text="shown").select("page", "t_ms").rows() == [("a", 5)]
    assert tables["fixations"].select("page", "eye").rows() == [("a", "left")]
    assert tables["fixations_between_pages"]["session_ms"].to_list() == [1006]


def test_asc_without_trial_messages_has_a_page_for_each_block():
    tables, _ = load(ASC.replace("TRIAL", "OTHER"))
    assert tables["pages"].select("page", "samples").rows() == [("1", 4), ("2", 5)]


def test_joined_asc_files_keep_their_own_pages():
    tables, _ = load(ASC + "END 11009\n" + ASC)
    assert tables["pages"]["samples"].to_list() == [4, 3, 4, 3]
    assert tables["samples"]["session_ms"].is_sorted()


@pytest.mark.parametrize(
    "line",
    [
        "11003 301.0",
        "11003 3O1.0 401.0 901.0 ...",
        "11003 401.0 901.0 ...",
        "11003 301.0 401.0 901.0 ...11003 301.0 401.0 901.0 ...",
        "1103 301.0 401.0 901.0 ...",
        "110033 301.0 401.0 901.0 ...",
        "EFIX R 11000",
        '"\x00 noise',
    ],
)
def test_a_malformed_asc_line_is_reported_and_changes_nothing_else(line):
    tables, notes = load(ASC.replace("11004 302", f"{line}\n11004 302"))
    assert notes == ["Left out 1 malformed line(s): 24."]
    assert tables["samples"].equals(load(ASC)[0]["samples"])


def test_asc_from_windows_with_bytes_that_are_not_utf8():
    tables, notes = load(ASC.replace("shown", "más").replace("\n", "\r\n").encode("cp1252"))
    assert notes == [] and tables["samples"].equals(load(ASC)[0]["samples"])
    assert r"m\xe1s" in tables["markers"]["text"]


def test_gaze_coordinates_are_mapped_onto_the_display():
    tables, notes = load(ASC + "MSG 11010 GAZE_COORDS -250 -125 249 124\n")
    assert tables["samples"].select("x_px", "y_px").row(0) == (700, 650)
    assert "GAZE_COORDS" in notes[0]


@pytest.mark.parametrize(
    ("content", "name", "said"),
    [
        (ASC.replace("SAMPLES GAZE", "SAMPLES HREF"), "a.asc", "HREF"),
        (b"SR_RESEARCH_1000FILE\n\x00\x01\nMSG 1 a", "renamed.asc", "edf2asc"),
        (b"\x00\x01", "a.EDF", "edf2asc"),
        ("** CONVERTED FROM a.edf\nMSG 1 a\n", "a.asc", "no samples or fixations"),
        ("", "a.csv", "no known kind"),
        ("TIME,BPOGX,BPOGY,BPOGV\n", "a.csv", "0 of 0"),
        ("TIME,FPOGX,FPOGY\n1,1,1\n", "a.csv", "BPOGX"),
        (b"XDF:", "a.xdf", "no samples"),
    ],
)
def test_refusals_name_the_file_and_the_cause(content, name, said):
    with pytest.raises(GazelabError, match=f"{name} .*{said}"):
        load(content, name)


_WORDS = [".", "nan", "inf", "-1", "1e999", "9" * 30, "0", "10001", "L", "RIGHT", "END", "START"]
_DAMAGE = st.tuples(
    st.integers(0, len(ASC)),
    st.integers(0, 60),
    st.binary(max_size=6) | st.sampled_from([f" {word} ".encode() for word in _WORDS] + [b"\n"]),
)


@given(st.lists(_DAMAGE, min_size=1, max_size=5))
def test_damaged_asc_files_are_read_or_refused(tmp_path_factory, damage):
    content = bytearray(ASC.encode())
    for at, length, noise in damage:
        content[at : at + length] = noise
    try:
        tables, _ = load(bytes(content), tmp_path_factory.getbasetemp() / "damaged.asc")
    except GazelabError:
        return
    assert tables["pages"]["page"].is_unique().all()
    if "samples" in tables:
        assert tables["samples"]["x_px"].is_finite().all()
        assert tables["samples"]["page"].count() == tables["pages"]["samples"].sum()


CSV = """\
MEDIA_ID,MEDIA_NAME,CNT,TIME(2022/09/19 13:34:49.156),TIMETICK(f=1000),FPOGX,FPOGY,FPOGS,FPOGD,\
FPOGID,FPOGV,BPOGX,BPOGY,BPOGV,LPMM,LPMMV,AOI,
0,cat,0,0.00,5000,0.1,0.2,0.00,0.00,1,1,0.1,0.2,1,3.5,1,ear,
0,cat,1,0.02,5020,0.2,0.2,0.00,0.02,1,1,1.25,-0.2,1,3.5,0,,
0,cat,3,0.06,5060,0.2,0.2,0.00,0.02,1,0,0.3,0.2,0,3.5,1,,
1,dog,0,0.00,7000,0.5,0.5,0.00,0.00,1,1,0.5,0.5,1,3.5,1,,
1,dog,1,0.02,7020,0.5,0.6,0.00,0.02,1,1,0.5,0.7,1,3.5,1,,
"""


def test_gazepoint_media_items_become_pages():
    tables, _ = load(CSV)
    pages = tables["pages"].select("stimulus", "session_ms", "invalid_samples", "missing_samples")
    assert pages.rows() == [("cat", 0, 1, 1), ("dog", 2000, 0, 0)]
    samples = tables["samples"].select("t_ms", "x_px", "counter", "left_pupil_mm", "AOI")
    assert samples.rows()[:4] == [
        (0, 100, 0, 3.5, "ear"),
        (20, 1250, 1, None, None),
        (60, None, 3, 3.5, None),
        (0, 500, 0, 3.5, None),
    ]
    fixations = tables["fixations"].select("page", "onset_ms", "duration_ms", "x_px", "y_px")
    assert fixations.rows() == [("1", 0, 20, 200, 100), ("2", 0, 20, 500, 300)]


@pytest.mark.parametrize(
    "saved",
    [
        CSV.replace(",", ";").replace(".", ","),
        ("My export\n\n" + CSV.replace(",", "\t")).encode("utf-16"),
        CSV.replace(",1,3.5,1,", ",1.0,3.5,TRUE,").replace("cat,3,", "cat,3.0,"),
        CSV.lower(),
    ],
)
def test_gazepoint_files_saved_by_spreadsheets_give_the_same_gaze(saved):
    columns = ["page", "session_ms", "x_px", "y_px", "counter", "left_pupil_mm", "device_fixation"]
    (tables, notes), (clean, _) = load(saved), load(CSV)
    assert notes == [] and tables["samples"][columns].equals(clean["samples"][columns])
    assert tables["fixations"].equals(clean["fixations"])


def test_a_stream_states_its_screen_and_keeps_good_records_after_a_bad_one():
    users = ["STOP=1", "0", "START=2", "START=2", "STOP=3", "0"]
    records = [
        encode("REC", CNT=n, TIME=n / 50, BPOGX=0.5, BPOGY=0.5, BPOGV=1, USER=user)
        for n, user in enumerate(users)
    ]
    records.insert(3, b'<REC CNT="9" TIME="0.\r\n')
    tables, notes = load(encode("ACK", ID="SCREEN_SIZE", WIDTH=800, HEIGHT=600) + b"".join(records))
    assert notes == ["Left out 1 malformed message(s): 5."]
    assert tables["samples"]["page"].to_list() == [None, None, "1", "1", "1", None]
    assert tables["samples"]["x_px"].to_list() == [400] * 6
    assert tables["markers"]["text"].to_list() == ["STOP=1", "START=2", "STOP=3"]


def xdf(markers):
    def chunk(tag, stream, body):
        content = struct.pack("<HI", tag, stream) + body
        return struct.pack("<BI", 4, len(content)) + content

    def header(stream, kind, form, channels):
        listed = "".join(
            f"<channel><label>{name}</label><type>{name}</type><unit>normalized</unit></channel>"
            for name in channels
        )
        info = (
            f"<info><name>{kind}</name><type>{kind}</type><nominal_srate>20</nominal_srate>"
            f"<channel_count>{len(channels)}</channel_count><channel_format>{form}</channel_format>"
            f"<desc><channels>{listed}</channels></desc></info>"
        )
        return chunk(2, stream, info.encode())

    def samples(stream, rows):
        body = b"".join(struct.pack("<Bd", 8, time_s) + values for time_s, values in rows)
        return chunk(3, stream, struct.pack("<BI", 4, len(rows)) + body)

    gaze = [
        (100 + n / 100, struct.pack("<2d", n / 10, 0.5 if n else float("nan"))) for n in range(9)
    ]
    texts = [(time_s, bytes([1, len(text)]) + text.encode()) for time_s, text in markers]
    return b"".join(
        [
            b"XDF:",
            header(1, "Markers", "string", ["text"]),
            header(2, "Gaze", "double64", ["ScreenX", "ScreenY"]),
            samples(1, texts),
            samples(2, gaze),
        ]
    )


def test_xdf_is_split_only_by_markers_that_name_trials():
    tables, _ = load(xdf([(100.015, "trial_start 7"), (100.055, "trial_end")]))
    samples = tables["samples"]
    assert samples["page"].to_list() == [None] * 2 + ["1"] * 4 + [None] * 3
    assert samples["session_ms"].to_list() == list(range(0, 90, 10))
    assert samples["y_px"].to_list() == [None] + [250] * 8
    assert samples.select("x_px", "ScreenX").row(3) == (300, 0.3)
    tables, _ = load(xdf([(100.015, "start music")]))
    assert tables["pages"].select("samples", "duration_ms").rows() == [(9, 90)]
    assert tables["markers"].select("t_ms", "text").rows() == [(15, "start music")]


def test_replay_reads_fractions_of_the_files_own_screen_at_its_own_pace():
    Path("a.asc").write_text(ASC)
    readings = list(read_readings(Path("a.asc"), Screen(640, 480)))
    assert [r.device_s for r in readings[:5]] == pytest.approx([10, 10.0005, 10.001, 10.0015, 11])
    first = readings[0]
    assert (first.x, first.left_y, first.left_pupil_au) == (0.1, 0.4, 800)
    assert isnan(first.right_x) and isnan(readings[2].x) and first.fields["input"] == "127.0"


def test_replay_of_gazepoint_xdf_and_an_imported_table():
    load(xdf([(100.0, "hello")]), "a.xdf")
    assert [r.x for r in read_readings(Path("a.xdf"), SCREEN)][1:3] == pytest.approx([0.1, 0.2])
    load(CSV)[0]["samples"].write_csv("samples.csv")
    direct, imported = (list(read_readings(Path(n), SCREEN)) for n in ("file.txt", "samples.csv"))
    assert direct[0].fields["AOI"] == "ear"
    for readings in (direct, imported):
        assert [r.device_s for r in readings] == pytest.approx([0, 0.02, 0.06, 2, 2.02])
        assert pl.Series([r.x for r in readings]).fill_nan(None)[1:3].to_list() == [1.25, None]


def test_a_fixations_file_gives_pages_of_fixations_and_cannot_be_replayed():
    lines = CSV.splitlines(keepends=True)
    tables, _ = load(lines[0] + lines[2] + lines[5])
    assert "samples" not in tables
    assert tables["fixations"].select("page", "onset_ms", "y_px").rows() == [
        ("1", 0, 100),
        ("2", 0, 300),
    ]
    with pytest.raises(GazelabError, match="no samples"):
        read_readings(Path("file.txt"), SCREEN)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\n"), max_size=80))
def test_asc_samples_after_any_line_are_kept(tmp_path_factory, line):
    content = ASC.replace("11004 302.0", f"?{line}\n11004 302.0")
    tables, notes = load(content, tmp_path_factory.getbasetemp() / "spoilt.asc")
    assert tables["samples"]["x_px"].to_list()[-5:] == [300, 301, 302, 303, 304]
    assert len(notes) == 1
