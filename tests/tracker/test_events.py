import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from tracker import GazelabError, Screen
from tracker.events import METHODS, detect, network
from tracker.events.features import FEATURES
from tracker.events.training.fit import fit, gradient, untrained
from tracker.events.training.recordings import read_recordings

SCREEN = Screen(1920, 1080)
DETECTORS = ["auto", "ivt", "idt"]
TARGETS_PX = np.array([[400, 300], [800, 320], [950, 700], [500, 800], [660, 790], [1400, 200]])


def looks(rate_hz, noise_deg=0.0, flight_ms=40):
    """A look at each target every 400 ms, which ends with the flight to the next."""
    t_ms = np.arange(0, 400 * len(TARGETS_PX) - flight_ms, 1000 / rate_hz)
    phase = np.clip((t_ms % 400 - 400 + flight_ms) / flight_ms, 0, 1)
    progress = t_ms // 400 + (1 - np.cos(np.pi * phase)) / 2
    points_px = [np.interp(progress, range(len(TARGETS_PX)), axis) for axis in TARGETS_PX.T]
    noise_px = np.random.default_rng(0).normal(0, noise_deg * SCREEN.px_per_deg, (2, len(t_ms)))
    return np.column_stack([t_ms, *(points_px + noise_px)])


def between(samples, start_ms, end_ms):
    return (samples[:, 0] >= start_ms) & (samples[:, 0] < end_ms)


def assert_finds_the_looks(events, within_ms=35):
    assert events.fixations[:, 2:] == pytest.approx(TARGETS_PX, abs=12)
    assert events.fixations[:, 0] == pytest.approx(400 * np.arange(6), abs=within_ms)
    assert events.fixations[:, :2].sum(1) == pytest.approx(400 * np.arange(6) + 360, abs=within_ms)
    assert events.saccades[:, 2:4] == pytest.approx(TARGETS_PX[:-1], abs=12)
    assert events.saccades[:, 4:] == pytest.approx(TARGETS_PX[1:], abs=12)
    assert not len(events.blinks)


@pytest.mark.parametrize("method", DETECTORS)
@pytest.mark.parametrize("rate_hz", [30, 60, 150, 500, 2000])
def test_clean_gaze_at_any_rate(method, rate_hz):
    assert_finds_the_looks(detect(looks(rate_hz), SCREEN, method), 20 + 1000 / rate_hz)


@pytest.mark.parametrize("rate_hz", [30, 60, 150, 300, 1000, 2000])
@pytest.mark.parametrize("noise_deg", [0.02, 0.3])
def test_the_default_needs_no_tuning_for_noise(rate_hz, noise_deg):
    assert_finds_the_looks(detect(looks(rate_hz, noise_deg), None), 30 + 1000 / rate_hz)


@pytest.mark.parametrize("rate_hz", [30, 60, 150, 1000])
def test_gaze_that_jumps_between_two_samples(rate_hz):
    events = detect(looks(rate_hz, flight_ms=1e-6), SCREEN)
    assert events.fixations[:, 2:] == pytest.approx(TARGETS_PX, abs=1)
    assert len(events.saccades) == 5


@pytest.mark.parametrize("method", DETECTORS)
def test_a_duration_includes_the_last_interval(method):
    samples = np.column_stack([np.arange(50) * 10.0 + 7, np.full((50, 2), [300, 200])])
    assert detect(samples, SCREEN, method).fixations.tolist() == [[7, 500, 300, 200]]


@pytest.mark.parametrize("rate_hz", [150, 2000])
def test_timestamps_in_whole_milliseconds(rate_hz):
    samples = looks(rate_hz, 0.03)
    samples[:, 0] = np.floor(samples[:, 0])
    assert_finds_the_looks(detect(samples, SCREEN))


def test_irregular_samples_dropouts_and_outliers_change_nothing():
    samples = looks(500, 0.05)
    samples[between(samples, 500, 520), 1:] = np.nan
    samples[[50, 450, 700, 900], 1] = 1e300, -np.inf, 1900, -30_000
    assert_finds_the_looks(
        detect(samples[np.random.default_rng(1).random(len(samples)) < 0.7], SCREEN)
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_blink_is_a_loss_of_blink_length_and_a_hole_is_not(method):
    samples = np.column_stack([np.arange(0, 5000, 4.0), np.full((1250, 2), 500)])
    samples[between(samples, 600, 760) | between(samples, 3000, 4200), 1:] = np.nan
    samples = samples[~between(samples, 1600, 1760)]
    events = detect(samples, SCREEN, method, np.ones(len(samples)))
    assert events.blinks.tolist() == [[600, 160]]
    assert events.fixations[:, 0] == pytest.approx([0, 760, 1760, 4200], abs=40)
    assert events.fixations[:, :2].sum(1) == pytest.approx([600, 1600, 3000, 5000], abs=40)
    assert not len(events.saccades)


def test_a_year_between_samples_costs_nothing():
    samples = np.concatenate([looks(150), looks(150) + np.array([3e10, 0, 0])])
    assert len(detect(samples, SCREEN).fixations) == 12


def test_the_vendors_numbers_are_followed():
    samples = np.column_stack([np.arange(7) * 10, [1, 3, 50, 100, 102, 200, 204], np.zeros(7)])
    events = detect(samples, SCREEN, "vendor", [4, 4, np.nan, 5, 5, 6, 6])
    assert events.fixations.tolist() == [[0, 20, 2, 0], [30, 20, 101, 0], [50, 20, 202, 0]]
    assert events.saccades.tolist() == [[20, 10, 2, 0, 101, 0], [40, 10, 101, 0, 202, 0]]


@pytest.mark.parametrize(
    ("samples", "method", "numbers", "complaint"),
    [
        (np.ones((2, 3)), "vendor", None, "tracker's own fixations"),
        (np.ones((2, 3)), "vendor", [np.nan, np.nan], "tracker's own fixations"),
        (np.ones((2, 3)), "vendor", [1], "1 values for 2 samples"),
        (np.ones((2, 3)), "best", None, "'best'; use auto, ivt"),
        (np.ones((2, 2)), "auto", None, "rows of t_ms"),
    ],
)
def test_mistakes_are_named(samples, method, numbers, complaint):
    with pytest.raises(GazelabError, match=complaint):
        detect(samples, SCREEN, method, numbers)


stretches = st.tuples(
    st.integers(1, 40),
    st.sampled_from([0, 0.5, 7, 33, 100, 5000]),
    st.sampled_from([np.nan, np.inf, -1e300, 0, 500, 510, 1500]),
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@given(st.lists(stretches, max_size=6))
def test_any_samples_give_orderly_events(method, parts):
    rows = [(step_ms, at_px, at_px) for count, step_ms, at_px in parts for _ in range(count)]
    samples = np.array(rows, float).reshape(-1, 3)
    samples[:, 0] = samples[:, 0].cumsum()
    before = samples.copy()
    events = detect(samples, None, method, np.ones(len(samples)))
    np.testing.assert_array_equal(samples, before)
    assert [table.shape[1] for table in events] == [4, 6, 2]
    assert all(np.isfinite(table).all() and (table[:, 1] > 0).all() for table in events)
    spans = np.array(sorted([*events.fixations[:, :2].tolist(), *events.blinks.tolist()]))
    spans = spans.reshape(-1, 2)
    assert (spans[:-1].sum(1) <= spans[1:, 0] + 1e-6).all()


def test_working_in_parts_leaves_no_seams(monkeypatch):
    frames = np.random.default_rng(0).normal(size=(300, FEATURES)).astype(np.float32)
    whole = network.shipped_network().log_odds(frames)
    monkeypatch.setattr(network, "_FRAMES_AT_ONCE", 23)
    assert network.shipped_network().log_odds(frames) == pytest.approx(whole, abs=1e-3)


def test_the_gradient_is_the_slope_of_the_loss():
    random = np.random.default_rng(0)
    model = network.Network(*([a.astype(float) for a in part] for part in untrained(random)))
    frames, truth = random.normal(size=(50, FEATURES)), random.random((50 - 2 * network.REACH, 4))

    def loss():
        log_odds = model.layers(frames)[-1]
        return np.mean(np.logaddexp(0, log_odds) - truth * log_odds)

    slopes = gradient(model, frames, truth)
    for values, slope in zip(
        model.weights + model.biases, slopes.weights + slopes.biases, strict=True
    ):
        before, nudge = loss(), random.normal(0, 1e-8, values.shape)
        values += nudge
        assert loss() - before == pytest.approx((slope * nudge).sum(), rel=1e-3, abs=1e-14)


def agreement(recordings):
    found = []
    for recording in recordings:
        onset_ms, duration_ms, *_ = detect(recording.samples, recording.screen).fixations.T
        t_ms = recording.samples[:, :1]
        found.append(((t_ms >= onset_ms) & (t_ms < onset_ms + duration_ms)).any(1))
    experts = np.concatenate([recording.labels for recording in recordings]) == "fixation"
    return np.mean([cohen_kappa_score(np.concatenate(found), expert) for expert in experts.T])


def test_the_shipped_network_still_suits_its_features(shared):
    # It was fitted on these people; the benchmark gives the figure for new ones.
    assert agreement(read_recordings(shared / "studies" / "expert-events")) > 0.84


def test_a_short_fit_carries_over_to_new_people(shared, monkeypatch):
    recordings = read_recordings(shared / "studies" / "expert-events")
    saved = fit(recordings[:6], updates=300).to_json("")
    monkeypatch.setattr("tracker.events.learned.shipped_network", lambda: network.from_json(saved))
    assert agreement(recordings[6:]) > 0.75


def test_webcam_gaze_gives_plausible_fixations(shared):
    path = shared / "studies" / "reading-or-seeking" / "samples.csv.gz"
    pages = pl.read_csv(path, n_rows=40_000).partition_by("participant", "page")[:-1]
    per_s = []
    for page in pages:
        samples = page.select("t_ms", "x_px", "y_px").to_numpy()
        fixations = detect(samples, Screen(1280, 720)).fixations
        per_s.append(len(fixations) / np.ptp(samples[:, 0]) * 1000)
        assert len(fixations) > 5
        assert 100 < np.median(fixations[:, 1]) < 500
    assert 2.5 < np.median(per_s) < 4.5
