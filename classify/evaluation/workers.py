"""Runs jobs on this computer's cores or on a Dask cluster, with the same results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from joblib import Parallel, delayed, parallel_config
from sklearn import config_context
from threadpoolctl import threadpool_limits

from classify.evaluation.folds import Fold
from classify.evaluation.methods import Finding, Guesses, Method
from tracker.errors import GazelabError, reason

_CONNECT_S = 5
_WORKERS_S = 30
Results = list[tuple[int, Guesses | Finding]]
"""Each with the place of its fold in the job."""


class Job(NamedTuple):
    method: Method
    folds: Sequence[Fold]


def jobs_of(method: Method, folds: Sequence[Fold]) -> list[Job]:
    batches: dict[object, list[Fold]] = {}
    for fold in folds:
        batches.setdefault(fold.batch, []).append(fold)
    return [Job(method, batch) for batch in batches.values()]


def run_jobs(jobs: Sequence[Job]) -> Iterator[Results]:
    """In order. In this process, unless inside `workers`."""
    yield from Parallel(return_as="generator", batch_size=1)(delayed(_run)(*job) for job in jobs)


def _run(method: Method, folds: Sequence[Fold]) -> Results:
    place = {id(fold): index for index, fold in enumerate(folds)}
    # With one thread, sums add up in one order on any computer.
    with threadpool_limits(1), config_context(skip_parameter_validation=True):
        return [(place[id(fold)], result) for fold, result in method.run(folds)]


@contextmanager
def workers(count: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """`count` processes, or one for each core, or the workers of the scheduler at `cluster`."""
    if cluster is None:
        with parallel_config("loky", n_jobs=count or -1, max_nbytes=None):
            yield
        return
    with _client(cluster) as client, parallel_config("dask", n_jobs=-1, client=client):
        yield


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise GazelabError("--cluster needs Dask; install gazelab[cluster].") from error
    try:
        client = Client(address, timeout=_CONNECT_S)
    except (OSError, ValueError, TypeError) as error:
        raise GazelabError(f"No Dask scheduler answers at {address} ({reason(error)}).") from error
    try:
        client.wait_for_workers(1, timeout=_WORKERS_S)
        client.run(_ready)
    except (TimeoutError, ImportError) as error:
        client.close()
        raise GazelabError(f"{address} has no workers with gazelab installed.") from error
    return client


def _ready() -> None:
    """A worker can load this only if it has gazelab."""
