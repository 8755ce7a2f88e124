"""Child processes that exchange Python objects with their parent over private pipes.

Pipes need no port, and each side learns of the other's death at once, however it died.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import IO, Any

Handler = Callable[[Any], None]


class Link:
    """One end of the pipes. `handler` gets each message on a thread, and None at the end."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], handler: Handler) -> None:
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self._sender = threading.Thread(target=self._send_all, args=(outgoing,), daemon=True)
        self._receiver = threading.Thread(target=_receive, args=(incoming, handler), daemon=True)
        self._sender.start()
        self._receiver.start()

    def send(self, message: object) -> None:
        """Never blocks, even if the other side is stuck or gone."""
        self._outbox.put(message)

    def hang_up(self, timeout_s: float = 5) -> None:
        """Deliver what was sent, then tell the other side that nothing more will come."""
        self._outbox.put(None)
        self._sender.join(timeout_s)

    def _send_all(self, outgoing: IO[bytes]) -> None:
        with contextlib.suppress(OSError), outgoing:
            while (message := self._outbox.get()) is not None:
                outgoing.write(pickle.dumps(message))
                outgoing.flush()


def _receive(incoming: IO[bytes], handler: Handler) -> None:
    try:
        with contextlib.suppress(EOFError, pickle.UnpicklingError), incoming:
            while True:
                handler(pickle.load(incoming))
    finally:
        handler(None)


class Child(Link):
    """Runs `python -P -m module`, so that no file in the user's folder can shadow ours."""

    def __init__(self, module: str, handler: Handler, pass_fds: Sequence[int] = ()) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=pass_fds,
            # Idle pools of numeric threads spin, and would take time from the display.
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._process.stdin and self._process.stdout
        self.pid = self._process.pid
        super().__init__(self._process.stdout, self._process.stdin, handler)

    def stop(self, timeout_s: float) -> None:
        """Let the child finish its work and take its last messages; kill it only if it hangs."""
        self.hang_up(timeout_s)
        self._receiver.join(timeout_s)
        if self._receiver.is_alive():
            self._process.kill()
        self._process.wait()


def link_to_parent(handler: Handler) -> Link:
    """The child's end. The child outlives Ctrl+C, and finishes when its parent hangs up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not end up in the pipe
    return Link(incoming, outgoing, handler)
