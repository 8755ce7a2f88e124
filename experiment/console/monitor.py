"""Asks the system about a monitor, from a process of its own.

The window library needs a main thread, and would go on reporting the monitors that it first saw.
"""

import contextlib
from queue import Empty, SimpleQueue

from experiment.display import Monitor
from experiment.display.monitors import find_monitor
from tracker import GazelabError
from tracker.process import Child, link_to_parent

_PATIENCE_S = 30.0


def look_up(number: int) -> Monitor | None:
    """None if the system does not say."""
    answers: SimpleQueue[Monitor | None] = SimpleQueue()
    child = Child(__name__, answers.put)
    child.send(number)
    try:
        return answers.get(timeout=_PATIENCE_S)
    except Empty:
        return None
    finally:
        child.stop(timeout_s=1)


def main() -> None:
    numbers: SimpleQueue[int | None] = SimpleQueue()
    parent = link_to_parent(numbers.put)
    with contextlib.suppress(GazelabError):
        if number := numbers.get():
            parent.send(find_monitor(number))
    parent.hang_up()


if __name__ == "__main__":
    main()
