"""Spreads work over child processes, and gives the results back in order."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from tracker import GazelabError
from tracker.process import Child

Result = TypeVar("Result")
_MOST_WORKERS = 4
"""Each holds one session, so this bounds the memory."""


def in_parallel(jobs: Iterable[Callable[[], Result]]) -> Generator[Result, None, None]:
    """`jobs` are pickled one at a time, as workers fall free. What a job raises is raised here."""
    replies: SimpleQueue[tuple[int, Any]] = SimpleQueue()
    waiting = enumerate(jobs)
    busy: dict[int, int] = {}
    done: dict[int, Result] = {}
    workers: list[Child] = []

    def reply(worker: int, message: object) -> None:
        replies.put((worker, message))

    def occupy(worker: int) -> None:
        if job := next(waiting, None):
            busy[worker] = job[0]
            workers[worker].send(job[1])

    with ExitStack() as stack:
        for worker in range(min(os.cpu_count() or 1, _MOST_WORKERS)):
            workers.append(Child("experiment.export.worker", partial(reply, worker)))
            stack.callback(workers[-1].stop, 5)
            occupy(worker)
        due = 0
        while busy:
            worker, message = replies.get()
            if message is None:
                raise GazelabError(f"A process of the export ended: {workers[worker].why_ended()}.")
            if isinstance(message, Exception):
                raise message
            done[busy.pop(worker)] = message
            occupy(worker)
            while due in done:
                yield done.pop(due)
                due += 1
