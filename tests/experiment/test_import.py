from pathlib import Path

import polars as pl
import pytest

from classify.study.tables import read_study
from tests.helpers import table

ASC = """\
MSG 1 GAZE_COORDS 0.00 0.00 1280.00 1024.00
MSG 2 TRIALID 007
MSG 3 !V TRIAL_VAR practice maybe
MSG 4 !V IAREA RECTANGLE 1 0 0 50 50 a
MSG 4 !V IAREA RECTANGLE 1 50 0 100 50 b
START 1000 LEFT SAMPLES EVENTS
{samples}EFIX L 1000 1198 200 10.0 20.0 900
END 1400
""".format(samples="".join(f"{1000 + 2 * n} 10.0 20.0 900.0 ...\n" for n in range(200)))


def count(name):
    return len(table("out", name)) if Path(f"out/{name}.csv").exists() else 0


@pytest.mark.parametrize(
    ("name", "rate_hz", "with_gaze", "rows"),
    [
        ("mono2000", 2000, (0, 8976), (4, 8976, 13, 9, 0, 150)),
        ("monoRemote500_cut", 500, (8953, 0), (1, 8981, 72, 71, 1, 66)),
        ("binoRemote250", 250, (5125, 5125), (4, 5125, 8, 0, 0, 166)),
        ("mono1000_input", 1000, (348, 0), (1, 433, 1, 1, 1, 56)),
        ("bino1000_blinks", 1000, (271, 288), (1, 368, 4, 2, 2, 109)),
    ],
)
def test_real_asc_files(gazelab, shared, name, rate_hz, with_gaze, rows):
    out = gazelab("import", shared / f"recordings/eyelink_asc/{name}.asc", "--out", "out")
    assert "malformed" not in out and "assumed" not in out
    names = ["pages", "samples", "fixations", "saccades", "blinks", "markers"]
    assert tuple(map(count, names)) == rows
    samples = read_study(Path("out"))["samples"]
    assert (samples["left_x_px"].count(), samples["right_x_px"].count()) == with_gaze
    assert (samples["x_px"].count(), samples["page"].count()) == (max(with_gaze), rows[1])
    steps_ms = samples.select(pl.col("t_ms").diff().over("page")).to_series().drop_nulls()
    assert set(steps_ms) == {1000 / rate_hz}
    assert ("target_distance_mm" in samples) == (name == "monoRemote500_cut")


@pytest.mark.parametrize(
    ("name", "rows", "span_ms", "valid", "fixations", "outside"),
    [
        ("gazepoint_csv/user1_all_gaze.csv", 1165, 19124, 1135, 48, 191),
        ("gazepoint_csv/resaved_150hz_all_gaze.csv", 971, 6524, 877, 24, None),
        ("opengaze_tsv/2017-04-27_17-18-43.tsv", 312, 5109, 312, 11, 8),
        ("opengaze_tsv/2017-04-27_17-19-36.tsv", 309, 5060, 309, 9, 0),
        ("opengaze_tsv/2017-04-27_21-24-36.tsv", 313, 5126, 313, 13, 19),
        ("opengaze_xml/server_stream.txt", 312, 5109, 312, 11, 8),
        ("opengaze_xml/dialogue.txt", 312, 5109, 312, 11, 8),
    ],
)
def test_real_gazepoint_files(gazelab, shared, name, rows, span_ms, valid, fixations, outside):
    out = gazelab("import", shared / "recordings" / name, "--out", "out")
    assert "1920x1080 is assumed" in out and "malformed" not in out
    samples = table("out", "samples")
    assert (count("pages"), len(samples), samples["x_px"].count()) == (1, rows, valid)
    assert samples["session_ms"][-1] == pytest.approx(span_ms, abs=0.5)
    assert count("fixations") == samples["device_fixation"].drop_nulls().n_unique() == fixations
    inside = samples["x_px"].is_between(0, 1920) & samples["y_px"].is_between(0, 1080)
    assert outside in (None, (~inside).sum())
    if "xml" in name:
        kinds = table("out", "device_messages")["kind"]
        assert dict(kinds.value_counts().rows()) == {"ACK": 41, "CAL": 12}
    gazelab("events", "out", "--out", "events", "--method", "vendor")
    assert len(table("events", "fixations")) >= fixations - 1


@pytest.mark.parametrize(
    ("name", "rows", "span_s", "valid"), [("user1", 48, 18.894, 48), ("user3", 474, 300.074, 392)]
)
def test_real_fixation_files(gazelab, shared, name, rows, span_s, valid):
    gazelab("import", shared / f"recordings/gazepoint_csv/{name}_fixations.csv", "--out", "out")
    fixations = table("out", "fixations")
    assert (count("samples"), len(fixations), fixations["BPOGV"].sum()) == (0, rows, valid)
    assert fixations["TIME"][-1] - fixations["TIME"][0] == pytest.approx(span_s, abs=0.001)
    gazelab("events", "out", "--out", "events")
    assert table("events", "fixations")["x_px"].equals(fixations["x_px"])


def test_both_exports_of_one_recording_give_the_same_fixations(gazelab, shared):
    for kind in ("all_gaze", "fixations"):
        gazelab("import", shared / f"recordings/gazepoint_csv/user1_{kind}.csv", "--out", kind)
    columns = ["onset_ms", "duration_ms", "x_px", "y_px"]
    assert table("all_gaze", "fixations")[columns].equals(table("fixations", "fixations")[columns])


@pytest.mark.parametrize("name", ["pico_gaze_no_eeg.xdf", "pico_gaze_pose_markers.xdf"])
def test_headset_recordings_are_refused_with_their_channels(gazelab, shared, name):
    error = gazelab("import", shared / "recordings/xdf" / name, "--out", "out", fails=True)
    assert name in error and "GazeRayDirectionX" in error and not Path("out").exists()


def test_an_import_is_a_study_and_replaces_nothing(gazelab):
    Path("s01.asc").write_text(ASC)
    gazelab("import", "s01.asc", "--out", "out", "--screen", "1280x1024", "--participant", "Zoë")
    study = read_study(Path("out"))
    page = study["pages"].select("participant", "page", "simulated", "vendor_practice")
    assert page.rows() == [("Zoë", "007", 0, "maybe")]
    assert study["aois"]["aoi"].to_list() == ["1", "1-2"]
    gazelab("events", "out", "--out", "events", "--method", "vendor")
    assert table("events", "fixations").select("onset_ms", "duration_ms").rows() == [(0, 200)]
    assert "never replaced" in gazelab("import", "s01.asc", "--out", "out", fails=True)


def test_a_screen_that_contradicts_the_file_is_refused(gazelab):
    Path("s01.asc").write_text(ASC)
    error = gazelab("import", "s01.asc", "--out", "out", "--screen", "1920x1080", fails=True)
    assert "1280x1024" in error and not Path("out").exists()
    assert "absent.asc" in gazelab("import", "absent.asc", "--out", "out", fails=True)


def test_screen_fractions_are_scaled_to_the_given_screen(gazelab):
    Path("log.tsv").write_text("TIME\tBPOGX\tBPOGY\tBPOGV\n1\t.5\t.25\t1\n2\t?\t0\t1\n3\t0\t0\t0\n")
    out = gazelab("import", "log.tsv", "--out", "out", "--screen", "800x600")
    assert "assumed" not in out and "1 malformed row(s): 3" in out
    samples = table("out", "samples").select("participant", "t_ms", "x_px", "y_px")
    assert samples.rows() == [("log", 0, 400, 150), ("log", 2000, None, None)]
