import csv
import os
import random
import time
import uuid
from math import nan
from pathlib import Path

import numpy as np
import pytest

import tracker
from tests.helpers import wait_for
from tests.tracker.contract import SCREEN, check_contract, check_outage
from tests.tracker.lsl_outlet import Outlet
from tracker.clock import ClockMap
from tracker.devices import make_driver
from tracker.devices.lsl.clock import Correction
from tracker.devices.lsl.driver import split_address
from tracker.devices.lsl.library import load_pylsl, quiet_config
from tracker.devices.lsl.markers import MarkerOutlet
from tracker.errors import TrackerError
from tracker.recording.reader import Recording
from tracker.samples import Reading

GAZE = [
    {"label": "across", "type": "ScreenX", "unit": "normalized"},
    {"label": "down", "type": "ScreenY", "unit": "normalized"},
    {"label": "frame", "type": "FrameNumber"},
]
AT = (0.25, 0.75)


@pytest.fixture
def name():
    return f"gaze-{uuid.uuid4().hex}"  # test runs on one computer see each other's streams


@pytest.fixture
def publish():
    outlets = []

    def start(name, channels=GAZE, values=(*AT, "n"), **settings):
        outlets.append(Outlet(name, channels, values, **settings))
        return outlets[-1]

    yield start
    for outlet in outlets:
        outlet.stop()


def refusal(address):
    with pytest.raises(TrackerError) as error:
        tracker.connect(address, screen=SCREEN)
    return str(error.value)


def test_contract_with_an_awkward_name_and_nothing_on_standard_error(publish, name, capfd):
    name += """ Zoë's "left" <rig> 100%?"""
    publish(name)
    recording = check_contract(f"lsl://{name}", at=AT)
    (device,) = (notice for notice in recording.notices if notice["kind"] == "device")
    assert "<type>ScreenX</type>" in device["fields"]["info"]
    (fields,) = Path("data").glob("*/device-*.csv")
    row = next(csv.DictReader(fields.read_text().splitlines()))
    assert (row["across"], row["down"]) == ("0.25", "0.75") and float(row["lsl_stamp_s"]) > 0
    assert capfd.readouterr().err == ""


def test_a_stream_without_metadata_is_refused_until_mapped_by_hand(publish, name):
    publish(name, [], [7, 500, 250], kind="int32")
    assert "0 unlabelled, 1 unlabelled, 2 unlabelled" in refusal(f"lsl://{name}")
    check_contract(f"lsl://{name}?x=1&y=2&size=2000x1000&origin=bottom", at=AT)


def test_the_eyelink_apps_repeats_are_dropped(publish, name):
    labels = ["leftEyeX", "leftEyeY", "rightEyeX", "rightEyeY", *"abcdef"]
    channels = [{"label": label} for label in labels]
    publish(name, channels, [250, 375, 0, 0, 900, 0, 30, 30, "n", 1], repeats=3)
    samples = check_contract(f"lsl://{name}", at=AT).samples()
    assert np.diff(samples["device_s"]) == pytest.approx(1 / 200, abs=1e-4)


@pytest.mark.parametrize("has_source_id", [True, False])
def test_an_outlet_that_vanishes_and_returns(publish, name, has_source_id, capfd):
    outlet = publish(name, source_id=name * has_source_id)
    check_outage(f"lsl://{name}", outlet.stop, outlet.start, noticed_within_s=2)
    assert capfd.readouterr().err == ""


def test_2000_hz_from_a_source_far_ahead_is_whole_and_aligned(publish, name):
    publish(name, GAZE, [*AT, "n", "due_s"], rate_hz=2000, ahead_s=700_000)
    with tracker.connect(f"lsl://{name}", screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count > 3000)
    samples = Recording(gaze.folder).samples()
    assert set(np.diff(samples["counter"])) == {1}
    (fields,) = gaze.folder.glob("device-*.csv")
    due_s = [float(row["channel#3"]) for row in csv.DictReader(fields.read_text().splitlines())]
    assert np.median(np.abs(np.array(samples["t_s"]) - due_s)[1500:]) < 0.005


def test_stamps_40_ms_in_the_past_are_kept_live_and_on_export(publish, name):
    publish(name, GAZE, [*AT, "n", "due_s"], ahead_s=-0.04)
    with tracker.connect(f"lsl://{name}", screen=SCREEN) as gaze:
        wait_for(lambda: gaze.count > 200 and gaze.latest().valid)
    (fields,) = gaze.folder.glob("device-*.csv")
    rows = csv.DictReader(fields.read_text(encoding="utf-8").splitlines())
    taken_s = np.array([float(row["channel#3"]) for row in rows]) - 0.04
    for hindsight in (False, True):
        t_s = Recording(gaze.folder).samples(hindsight=hindsight)["t_s"]
        assert np.abs(t_s - taken_s)[-100:].max() < 0.002


def test_an_absent_stream_lists_those_that_were_seen(publish, name, capfd):
    publish(name)
    message = refusal("lsl://nobody")
    assert f"'{name}' on " in message and "\n" not in message
    assert capfd.readouterr().err == ""


def test_two_streams_of_one_name_are_refused(publish, name):
    publish(name)
    publish(name)
    assert "More than one" in refusal(f"lsl://{name}")


def test_a_driver_reads_on_the_local_clock_and_closes_at_any_time(publish, name):
    publish(name)
    driver = make_driver(f"lsl://{name}", SCREEN)
    driver.close()
    driver.open()
    readings = wait_for(lambda: [item for item in driver.read(0.05) if isinstance(item, Reading)])
    driver.close()
    driver.close()
    assert 0 < load_pylsl().local_clock() - readings[0].device_s + 0.005 < 60


@pytest.mark.parametrize(
    ("where", "parts"),
    [
        ("My Tracker", ("My Tracker", {})),
        ("who?", ("who?", {})),
        ("who??x=a+b&y=c%26d", ("who?", {"x": "a+b", "y": "c&d"})),
    ],
)
def test_addresses(where, parts):
    assert split_address(where) == parts


@pytest.mark.parametrize("first_estimate_at", [0, 100])
def test_noisy_estimates_of_a_distant_drifting_clock_make_no_jumps(first_estimate_at):
    rng, correction, clock = random.Random(1), Correction(), ClockMap()
    for number in range(60_000):
        true_s = 50 + number / 100
        stamp_s = 700_000 + true_s * (1 + 100e-6)
        if number % 200 == first_estimate_at:
            outlier_s = 0.3 if number // 200 % 50 == 25 else 0
            correction.estimate_s = true_s - stamp_s + rng.gauss(0, 0.0005) + outlier_s
        arrival_s = true_s + rng.uniform(0.0002, 0.004)
        local_s = correction.to_local(stamp_s, arrival_s)
        assert abs(local_s - true_s) < 0.005
        assert abs(clock.to_host(local_s, arrival_s) - true_s) < 0.005
    assert clock.jumps == 0


def test_overlapping_chunks_are_no_jump_but_a_reset_is():
    correction = Correction(0.0)
    stamps_s = [10.0, 10.02, 10.01, nan, 10.03, 2.0]
    local_s = [correction.to_local(stamp_s, 10.0) for stamp_s in stamps_s]
    assert local_s == pytest.approx([10.0, 10.02, 10.02, nan, 10.03, 2.0], nan_ok=True)


def test_the_users_configuration_is_passed_on_whole():
    assert quiet_config().startswith(Path(os.environ["LSLAPICFG"]).read_text())


def test_a_configuration_that_is_missing_or_sets_the_log_is_left_to_liblsl(monkeypatch):
    Path("lsl_api.cfg").write_text("[lab]\nSessionID = ours")
    monkeypatch.setenv("LSLAPICFG", "named.cfg")
    assert quiet_config() is None
    Path("named.cfg").write_text("[log]\nlevel = 2\n")
    assert quiet_config() is None
    monkeypatch.delenv("LSLAPICFG")
    assert quiet_config().startswith("[lab]\nSessionID = ours\n[log]")


def test_markers_reach_an_inlet_in_order_with_their_own_times(name):
    lsl = load_pylsl()
    outlet = MarkerOutlet(name)
    (info,) = lsl.resolve_byprop("name", name, timeout=30)
    assert (info.type(), info.nominal_srate(), info.session_id()) == ("Markers", 0, "gazelab-tests")
    assert "holds text" in refusal(f"lsl://{name}")
    inlet = lsl.StreamInlet(info)
    inlet.open_stream(30)
    texts = [f'页 "{number}" <a b>' for number in range(50)]
    lsl_before_s, start_s, lsl_after_s = lsl.local_clock(), time.perf_counter(), lsl.local_clock()
    for number, text in enumerate(texts):
        outlet.push(text, start_s - 1 + number / 100)
    received = [inlet.pull_sample(30) for _ in texts]
    del inlet
    outlet.close()
    outlet.close()
    outlet.push("too late", start_s)
    assert [values for values, _ in received] == [[text] for text in texts]
    for number, (_, stamp_s) in enumerate(received):
        assert lsl_before_s - 0.001 < stamp_s + 1 - number / 100 < lsl_after_s + 0.001
