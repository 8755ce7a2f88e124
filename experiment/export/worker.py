"""A child process that runs the jobs of `parallel`."""

import os
from collections.abc import Callable
from queue import SimpleQueue

from tracker.process import link_to_parent


def main() -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"  # the other cores have workers of their own
    # Polars' allocator then keeps its memory for the next session, which is faster.
    os.environ["_RJEM_MALLOC_CONF"] = "dirty_decay_ms:5000,muzzy_decay_ms:5000"
    jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
    parent = link_to_parent(jobs.put)
    while job := jobs.get():
        try:
            parent.send(job())
        except Exception as error:
            parent.send(error)
    parent.hang_up()


if __name__ == "__main__":
    main()
