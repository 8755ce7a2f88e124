"""Gaze that stops, for whatever reason, and what the session does about it."""

import math
import time
from types import SimpleNamespace

import pytest

from experiment.display import Display
from experiment.session import gaze_watch
from experiment.session.gaze_watch import GazeWatch
from experiment.session.stage import Stage
from tests.helpers import Hands, child_running, frozen, only_session, wait_for, write_protocol
from tracker import Sample
from tracker.emulator import Emulator
from tracker.eye import Eye

SIM = ("--participant", "p", "--tracker", "sim", "--autopilot", "--seed", 1)
PROTOCOL = 'questionnaire = false\n[[block]]\nscenario = "best-choice"'
BLANK = Sample._make([math.nan] * len(Sample._fields))


class Bench:
    """A watch on a tracker at 100 Hz, with clocks that the test moves."""

    def __init__(self, monkeypatch):
        self.now_s, self.date_offset_s, self.events = 0.0, 0.0, []
        monkeypatch.setattr(gaze_watch, "_date_offset_s", lambda gaze: self.date_offset_s)
        self.gaze = SimpleNamespace(now_s=lambda: self.now_s, lost=False)
        self.watch = GazeWatch(
            self.gaze,
            lambda kind, t_s, **details: self.events.append((details.get("reason", kind), t_s)),
            lambda text: None,
        )
        self.run(1)

    def run(self, seconds, valid=lambda step: True, sends=True, looks=True):
        samples = []
        for step in range(round(seconds * 100)):
            self.now_s += 0.01
            x_px = 1.0 if valid(step) else math.nan
            samples += [BLANK._replace(t_s=self.now_s, arrival_s=self.now_s, x_px=x_px)] * sends
            if looks:
                self.watch.update(self.now_s, samples)
                samples = []
        self.watch.update(self.now_s, samples)

    @property
    def kinds(self):
        return [kind for kind, _ in self.events]


@pytest.fixture
def bench(monkeypatch):
    bench = Bench(monkeypatch)
    with bench.watch.needing_eyes():
        yield bench


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"sends": False}, "no samples"),
        ({"valid": lambda step: False}, "no eyes"),
        ({"valid": lambda step: step % 40 == 39}, "no eyes"),
    ],
)
def test_gaze_that_stops_is_noticed_within_a_second(bench, fault, reason):
    bench.run(5, **fault)
    bench.run(1)
    assert bench.kinds == [reason, "gaze_resumed"]
    assert 1 < bench.events[0][1] < 2 and 6 < bench.events[1][1] < 6.5
    assert bench.watch.disturbed == ("no eyes" if reason == "no eyes" else None)


def test_a_blink_is_nothing_and_a_glance_away_disturbs_nothing(bench):
    bench.run(0.6, valid=lambda step: False)
    bench.run(1)
    assert not bench.events
    bench.run(3, valid=lambda step: False)
    bench.run(1)
    assert bench.kinds == ["no eyes", "gaze_resumed"] and not bench.watch.disturbed


def test_eyes_may_be_anywhere_during_a_break(monkeypatch):
    bench = Bench(monkeypatch)
    bench.run(60, valid=lambda step: False)
    with bench.watch.needing_eyes():
        bench.run(0.5, valid=lambda step: False)
        bench.run(1)
    assert not bench.events and not bench.watch.disturbed


@pytest.mark.parametrize("clock_stands_still", [False, True])
def test_sleep_is_stamped_within_the_page_that_was_up(bench, clock_stands_still):
    if clock_stands_still:
        bench.date_offset_s += 15
    else:
        bench.now_s += 15
    bench.gaze.lost = True  # until acquisition has woken too
    bench.run(0.02, sends=False)
    bench.gaze.lost = False
    bench.run(1)
    assert bench.kinds == ["asleep", "gaze_resumed"] and bench.events[0][1] == pytest.approx(1)
    assert bench.watch.disturbed == "asleep"


def test_a_busy_session_a_date_set_back_and_a_calibration_are_no_faults(bench):
    bench.run(3, looks=False)
    bench.date_offset_s -= 3600
    bench.watch.excuse(20)
    bench.run(19, sends=False)
    bench.run(2)
    assert not bench.events


def during(monkeypatch, page, seconds):
    """Gives a function that says whether it is the time from this page's onset on."""
    span, show = SimpleNamespace(pages=0, start_s=math.inf, stage=None), Stage.show

    def counting(stage, view, **options):
        onset_s, span.stage = show(stage, view, **options), stage
        span.pages += view.name == "grid"
        if span.pages == page:
            span.start_s = min(span.start_s, onset_s)
        return onset_s

    monkeypatch.setattr(Stage, "show", counting)
    return lambda: bool(span.stage) and 0 <= span.stage.gaze.now_s() - span.start_s < seconds


def blind(monkeypatch, when):
    step = Eye.step

    def seen(eye):
        reading = step(eye)
        return type(reading)(*reading[:2]) if when() else reading

    monkeypatch.setattr(Eye, "step", seen)


def course(*kinds):
    return [
        event.get("reason", event["kind"]) if event["kind"] == "pause" else event["kind"]
        for event in only_session().parts[0].log
        if event["kind"] in kinds
    ]


@pytest.mark.parametrize(("seconds", "then"), [(2, []), (30, ["no eyes", "validation"])])
def test_lost_eyes_are_validated_before_the_next_page(gazelab, monkeypatch, seconds, then):
    blind(monkeypatch, during(monkeypatch, 2, seconds))
    out = gazelab("run", write_protocol(PROTOCOL), *SIM, "--pages", 4)
    assert "does not find the eyes" in out and not only_session().events("warning")
    expected = ["validation", "page", "page", *then, "page", "page"]
    assert course("page", "pause", "validation") == expected


def test_an_unattended_session_whose_eyes_stay_away_stops_and_can_go_on(gazelab, monkeypatch):
    with monkeypatch.context() as patch:
        blind(patch, during(patch, 2, math.inf))
        error = gazelab("run", write_protocol(PROTOCOL), *SIM, "--pages", 4, fails=True)
    assert "found no eyes" in error and "gazelab resume" in error and only_session().pages == 2
    assert "finished" in gazelab("resume", "data")


def test_pages_that_lose_most_of_their_gaze_lead_to_a_validation(gazelab, monkeypatch):
    poor, steps = during(monkeypatch, 1, math.inf), iter(range(10**9))
    blind(monkeypatch, lambda: poor() and next(steps) % 2)
    gazelab("run", write_protocol(PROTOCOL), *SIM, "--pages", 4)
    assert course("page", "pause") == ["page", "page", "page", "no eyes", "page"]


@pytest.mark.parametrize("seconds", [12, math.inf])
def test_no_page_starts_while_the_window_is_hidden(gazelab, monkeypatch, seconds):
    covered = during(monkeypatch, 1, seconds)
    monkeypatch.setattr(Display, "hidden", property(lambda display: covered()))
    out = gazelab("run", write_protocol(PROTOCOL), *SIM, "--pages", 3, "--no-calibration")
    ending = "shown" if seconds == 12 else "operator"  # the autopilot gives up waiting
    expected = ["page", "hidden", "hidden", ending, "page", "page"]
    assert course("page", "hidden", "shown", "pause", "operator") == expected
    assert "covered or minimised" in out


def test_unreliable_timing_is_in_the_log_and_on_each_page(gazelab, monkeypatch):
    monkeypatch.setattr(Display, "timing_problem", "onsets may be a frame early")
    out = gazelab("run", write_protocol(PROTOCOL), *SIM, "--pages", 2, "--no-calibration")
    session = only_session()
    told = [*session.events("start"), *(page["columns"] for page in session.events("page"))]
    assert [each["timing_problem"] for each in told] == ["onsets may be a frame early"] * 3
    assert out.count("a frame early") == 1


def test_frozen_processes_pause_a_session():
    arguments = ("run", write_protocol(PROTOCOL), *SIM, "--no-calibration", "--pages", 3)
    with (
        Emulator(product="GP3") as server,
        Hands("none", (1280, 800), *arguments, "--tracker", server.address) as hands,
    ):
        hands.see("grid", settle_s=0)
        with frozen(child_running(hands.process.pid, "tracker.acquisition.worker").pid):
            hands.see("lost", settle_s=0)
            assert len(hands.log("page")) == 1
        hands.see("grid", settle_s=0)
        with frozen(hands.process.pid, children=True):
            time.sleep(gaze_watch.GLANCE_S + 0.3)
        wait_for(lambda: hands.log("pause")[-1]["reason"] == "asleep")
        hands.finish()
    reasons = {event["reason"] for event in hands.log("gaze_stopped")}
    assert reasons >= {"no samples", "asleep"} and not hands.log("warning")
