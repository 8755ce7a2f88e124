"""How well and how fast fixations are found, beside REMoDNaV (`pip install remodnav`).

The score is Cohen's kappa for fixation against everything else, sample by sample, averaged over
the two experts. People are held out: the network is refitted three times, as the shipped one was,
and scores only people it has not seen. That takes about two minutes; `--speed` skips it.

    python benchmarks/events.py PATH/TO/expert-events [--speed]
"""

import argparse
import logging
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from remodnav import EyegazeClassifier
from sklearn.metrics import cohen_kappa_score
from threadpoolctl import threadpool_limits

from tracker import Screen
from tracker.events import detect
from tracker.events.grouping import group
from tracker.events.learned import by_network
from tracker.events.trace import make_trace
from tracker.events.training.fit import fit
from tracker.events.training.recordings import read_recordings

FOLDS = 3
# Rate in Hz, noise in degrees on each axis, and whether the detector is told the screen's size.
AVERAGED = [(None, 0, True), (150, 0.15, True), (60, 0.3, True)]
OTHERS = [(250, 0.05, False), (30, 0.3, True)]


def degrade(recording, rate_hz, noise_deg, measured, random):
    t_ms = recording.samples[:, 0]
    rows = np.arange(len(t_ms))
    if rate_hz:
        wanted_ms = np.arange(t_ms[0], t_ms[-1], 1000 / rate_hz)
        rows = np.rint(np.interp(wanted_ms, t_ms, rows)).astype(int)
    samples, screen = recording.samples[rows], recording.screen
    samples[:, 1:] += random.normal(0, noise_deg * screen.px_per_deg, (len(rows), 2))
    if not measured:
        screen = Screen(screen.width_px, screen.height_px)
    return recording._replace(samples=samples, labels=recording.labels[rows], screen=screen)


def covered(t_ms, fixations):
    inside = np.zeros(len(t_ms), bool)
    for onset_ms, duration_ms, *_ in fixations:
        inside |= (t_ms >= onset_ms) & (t_ms < onset_ms + duration_ms - 1e-6)
    return inside


def ours(recording, method="auto"):
    fixations = detect(recording.samples, recording.screen, method).fixations
    return covered(recording.samples[:, 0], fixations)


def held_out(recording, networks):
    trace = make_trace(recording.samples, recording.screen)
    fixations = group(trace, *by_network(trace, networks[recording.participant])).fixations
    return covered(recording.samples[:, 0], fixations)


def remodnav_events(recording):
    """With its defaults, but for a filter length that it accepts, and lost samples filled in."""
    t_ms, x_px, y_px = recording.samples.T
    seen = np.isfinite(x_px)
    rate_hz = 1000 / np.mean(np.diff(t_ms))
    data = np.rec.fromarrays(
        [np.interp(t_ms, t_ms[seen], p[seen]) for p in (x_px, y_px)], names="x,y"
    )
    classifier = EyegazeClassifier(1 / recording.screen.px_per_deg, rate_hz)
    filter_s = (max(int(0.019 * rate_hz) | 1, 3) + 0.5) / rate_hz
    return classifier(classifier.preproc(data, savgol_length=filter_s)), rate_hz


def remodnav(recording, kinds=("FIXA",)):
    events, rate_hz = remodnav_events(recording)
    inside = np.zeros(len(recording.samples), bool)
    for event in events:
        if event["label"] in kinds:
            inside[round(event["start_time"] * rate_hz) : round(event["end_time"] * rate_hz)] = True
    return inside & np.isfinite(recording.samples[:, 1])


def kappas(detector, recordings):
    """Over all samples together, and as the mean over recordings."""

    def kappa(found, labels):
        return np.mean([cohen_kappa_score(found, expert == "fixation") for expert in labels.T])

    found, labels = [detector(r) for r in recordings], [r.labels for r in recordings]
    pooled = kappa(np.concatenate(found), np.concatenate(labels))
    return pooled, np.mean(list(map(kappa, found, labels)))


def accuracy(recordings):
    people = sorted({recording.participant for recording in recordings})
    networks = {}
    for fold in (people[start::FOLDS] for start in range(FOLDS)):
        networks |= dict.fromkeys(fold, fit([r for r in recordings if r.participant not in fold]))
    detectors = {
        "auto, held out": partial(held_out, networks=networks),
        "ivt": partial(ours, method="ivt"),
        "idt": partial(ours, method="idt"),
        "REMoDNaV": remodnav,
        "REMoDNaV + its pursuits": partial(remodnav, kinds=("FIXA", "PURS")),
    }
    random = np.random.default_rng(1)
    conditions = [[degrade(r, *how, random) for r in recordings] for how in AVERAGED + OTHERS]
    titles = [
        f"{rate_hz} Hz {noise_deg}{'' if measured else ' no mm'}" if rate_hz else "full rate"
        for rate_hz, noise_deg, measured in AVERAGED + OTHERS
    ]
    titles.insert(len(AVERAGED), "mean of these")
    print(f"Fixation kappa of {len(people)} people: all samples together (mean of recordings)")
    print(" " * 24 + "".join(f"{title:>19}" for title in titles))
    for name, detector in detectors.items():
        scores = [kappas(detector, condition) for condition in conditions]
        scores.insert(len(AVERAGED), np.mean(scores[: len(AVERAGED)], axis=0))
        print(f"{name:24}" + "".join(f"{pooled:11.3f} ({mean:.3f})" for pooled, mean in scores))
    experts = np.concatenate([recording.labels for recording in recordings]) == "fixation"
    print(f"One expert against the other: {cohen_kappa_score(*experts.T):.3f}")


def median_ms(work, repeat):
    work()
    return 1000 * np.median(timeit.repeat(work, number=1, repeat=repeat))


def speed(recordings):
    random = np.random.default_rng(1)
    for rate_hz, noise_deg in [(500, 0), (150, 0.15), (60, 0.3)]:
        parts = [degrade(r, rate_hz, noise_deg, True, random).samples for r in recordings[:6]]
        samples = np.concatenate(parts)
        samples[:, 0] = np.arange(len(samples)) * 1000 / rate_hz
        minute = recordings[0]._replace(samples=samples)
        our_ms = median_ms(partial(detect, samples, minute.screen), 100)
        peer_ms = median_ms(partial(remodnav_events, minute), 3)
        print(
            f"60 s at {rate_hz} Hz, {len(samples)} samples: {our_ms:.2f} ms; "
            f"REMoDNaV {peer_ms:.0f} ms, {peer_ms / our_ms:.0f} times as long"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", type=Path)
    parser.add_argument("--speed", action="store_true", help="measure only the speed")
    arguments = parser.parse_args()
    logging.getLogger("remodnav").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="remodnav")
    study = read_recordings(arguments.study)
    with threadpool_limits(1):
        if not arguments.speed:
            accuracy(study)
        speed(study)
