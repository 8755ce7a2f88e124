"""`gazelab simulate`: a whole study of simulated participants, with no window.

Participants are shared among processes, each of which runs this module.
"""

import itertools
import os
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from random import Random
from threading import Event

from experiment.scenarios.base import Materials
from experiment.session.history import History, plain_id
from experiment.session.launch import run_session
from experiment.session.options import Options
from experiment.session.plan import GROUPS
from experiment.session.terminal import Terminal
from experiment.settings.protocol import load_protocol
from stimuli import StimulusError
from tracker import GazelabError, Screen
from tracker.process import Child, link_to_parent

_DISTANCE_MM = 600.0
_THESIS_PX, _THESIS_WIDTH_MM = (1280, 800), 320.0
_WORTH_A_PROCESS = 3  # participants; loading the models takes as long as simulating one or two

Job = tuple[Options, Path, Sequence[tuple[str, int]]]
"""With the data folder, and each participant's ID and seed."""


def main(args: Namespace) -> None:
    protocol = load_protocol(args.protocol, args.passages)
    width, height = args.screen or _THESIS_PX
    mm_per_px = _THESIS_WIDTH_MM / _THESIS_PX[0]
    screen = Screen(width, height, width * mm_per_px, height * mm_per_px, _DISTANCE_MM)
    options = Options(protocol, "sim", screen, pages=args.pages, models=args.model, autopilot=True)

    history = History(args.data, "")
    taken = {plain_id(session.participant) for session in history.everyone}
    numbered = (f"sim{number:02}" for number in itertools.count(1))
    names = (name for name in numbered if plain_id(name) not in taken)
    groups = history.free_groups(protocol.name, simulated=True)
    people = []
    for name, group in itertools.islice(zip(names, groups, strict=True), args.participants):
        random = Random() if args.seed is None else Random(f"{args.seed} {name}")
        people.append((name, random.randrange(100_000) * GROUPS + group))

    done = itertools.count(1)

    def report(text: str) -> None:
        print(f"{text} ({next(done)} of {len(people)})")

    workers = min(os.cpu_count() or 1, len(people) // _WORTH_A_PROCESS)
    if workers > 1:
        jobs = [(options, args.data, people[start::workers]) for start in range(workers)]
        _in_processes(jobs, report)
    else:
        _simulate(options, args.data, people, report, Event())
    print(f"The simulated study is in {args.data.resolve()}")


def _simulate(
    options: Options,
    data: Path,
    people: Sequence[tuple[str, int]],
    report: Callable[[str], None],
    stop: Event,
) -> None:
    materials = Materials(options.protocol.images, options.protocol.passages)
    for name, seed in people:
        pages = 0
        for _ in range(options.protocol.days):
            if stop.is_set():
                return
            seeded, history = replace(options, seed=seed), History(data, name)
            session = run_session(seeded, history, Terminal(quiet=True), materials)
            if not session.complete:
                raise KeyboardInterrupt
            pages += session.pages
        report(f"{name}: {pages} simulated pages")


def _in_processes(jobs: Sequence[Job], report: Callable[[str], None]) -> None:
    news: SimpleQueue[tuple[int, str | BaseException | None]] = SimpleQueue()

    def receive(index: int, item: str | BaseException | None) -> None:
        news.put((index, item))

    children = [Child(__name__, partial(receive, index)) for index in range(len(jobs))]
    try:
        for child, job in zip(children, jobs, strict=True):
            child.send(job)
        for _ in range(sum(len(people) for *_, people in jobs)):
            index, item = news.get()
            if not isinstance(item, str):
                raise item or GazelabError(
                    f"A simulating process ended: {children[index].why_ended()}."
                )
            report(item)
    finally:
        for child in children:
            child.hang_up()
        for child in children:
            child.stop(timeout_s=60)


def _work() -> None:
    jobs: SimpleQueue[Job | None] = SimpleQueue()
    stop = Event()

    def receive(job: Job | None) -> None:
        jobs.put(job)
        if job is None:
            stop.set()

    parent = link_to_parent(receive)
    try:
        if job := jobs.get():
            _simulate(*job, parent.send, stop)
            stop.wait()
    except (GazelabError, StimulusError, KeyboardInterrupt) as error:
        parent.send(error)
    finally:
        parent.hang_up()


if __name__ == "__main__":
    _work()
