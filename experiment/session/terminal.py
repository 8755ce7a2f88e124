"""What the operator reads while a session runs."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from tracker import Gaze, Notice

_WARNINGS = {
    "warning": "{message}",
    "lost": "the tracker has stopped sending ({reason}); trying to get it back",
    "back": "the tracker is back, and the gap is logged",
    "clock_jump": "the tracker's clock jumped, and has been aligned again",
}


class Terminal:
    """Prints from a thread, because a terminal with text selected in it blocks its writers."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._printer = ThreadPoolExecutor(1)
        self.keep_warning: Callable[[str], None] = lambda text: None
        """For warnings that the recording does not hold already."""

    def say(self, text: str) -> None:
        if not self._quiet:
            self._printer.submit(_print, text)

    def warn(self, text: str) -> None:
        self.keep_warning(text)
        self.say(f"WARNING: {text}")

    def relay(self, notice: Notice) -> None:
        if notice.kind in _WARNINGS:
            self.say(f"WARNING: {_WARNINGS[notice.kind].format_map(notice.details)}")

    def close(self) -> None:
        self._printer.shutdown()


@contextlib.contextmanager
def relaying(gaze: Gaze, terminal: Terminal) -> Iterator[None]:
    """Closes `gaze` at the end, and passes on what it had to say while closing."""
    try:
        with gaze:
            yield
    finally:
        for notice in gaze.notices():
            terminal.relay(notice)


def _print(text: str) -> None:
    with contextlib.suppress(OSError):
        print(text, flush=True)
