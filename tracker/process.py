"""Child processes that exchange Python objects with their parent over private pipes.

Pipes need no port, and each side learns of the other's death at once, however it died. They are
not the child's standard streams, because libraries print, and because on Windows NumPy hangs
while loading if a thread is reading standard input.
"""

import contextlib
import os
import pickle
import runpy
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import IO, Any, NamedTuple

from tracker.errors import describe_failure, is_fault

if sys.platform == "win32":
    import msvcrt

Handler = Callable[[Any], None]

BEAT_S = 2.0
SILENT_BEATS = 60
"""A child that misses this many signs of life in a row is stuck, and is ended."""
_EXIT_S = 10.0


class _Status(NamedTuple):
    """For `Child` itself: a sign of life, or the cause of the child's end."""

    failure: str | None = None


class Link:
    """One end of the pipes."""

    def __init__(self, incoming: int, outgoing: int, beat_s: float | None = None) -> None:
        self._incoming, self._outgoing = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self._sender = _start(self._send_all, beat_s)

    def send(self, message: object) -> None:
        """Never blocks, even if the other side is stuck or gone."""
        self._outbox.put(message)

    def hang_up(self, timeout_s: float = 5) -> None:
        """Deliver what was sent, then tell the other side that nothing more will come."""
        self._outbox.put(None)
        self._sender.join(timeout_s)

    def _send_all(self, beat_s: float | None) -> None:
        with contextlib.suppress(OSError), self._outgoing as pipe:
            while (message := self._next(beat_s)) is not None:
                pipe.write(pickle.dumps(message))
                pipe.flush()

    def _next(self, beat_s: float | None) -> object:
        try:
            return self._outbox.get(timeout=beat_s)
        except Empty:
            return _Status()


class Child(Link):
    """Runs a module as `python -P -m` does, so that no file in the user's folder can shadow ours.

    `handler` gets each message on a thread, and None at the end. That end also comes if the
    child freezes, so a wait for its next message is never endless.
    """

    def __init__(self, module: str, handler: Handler, pass_fds: Sequence[int] = ()) -> None:
        (child_in, outgoing), (incoming, child_out) = os.pipe(), os.pipe()
        super().__init__(incoming, outgoing)
        try:
            self._process = _spawn(module, (child_in, child_out), pass_fds)
        except OSError:
            super().hang_up()
            self._incoming.close()
            raise
        finally:
            os.close(child_in)
            os.close(child_out)
        self.pid = self._process.pid
        self._failure: str | None = None
        self._silent_beats = 0
        self._unwatched = threading.Event()
        self._receiver = _start(self._receive, handler)
        _start(self._watch)

    def why_ended(self) -> str:
        """A phrase with the cause and, if it is known, the fix. Ask once the handler got None."""
        if self._failure:
            return self._failure
        status = self._wait(1)
        if not status:
            return "it gave no reason"
        if status < 0:
            cause = ", perhaps for lack of memory" if -status == 9 else ""
            return f"the system ended it with the signal '{signal.strsignal(-status)}'{cause}"
        return f"it crashed with code {status:#x}" if status > 255 else f"its status was {status}"

    def hang_up(self, timeout_s: float = 5) -> None:
        self._unwatched.set()  # it may now be busy for minutes inside a vendor's library
        super().hang_up(timeout_s)

    def stop(self, timeout_s: float) -> None:
        """Let the child finish its work and take its last messages; kill it only if it hangs."""
        deadline_s = perf_counter() + timeout_s
        self.hang_up(timeout_s)
        self._receiver.join(max(deadline_s - perf_counter(), 0))
        if self._receiver.is_alive() or self._wait(_EXIT_S) is None:
            self._kill(f"it had not finished after {timeout_s:g} s")
            self._wait(_EXIT_S)

    def _receive(self, handler: Handler) -> None:
        def take(message: object) -> None:
            self._silent_beats = 0
            if isinstance(message, _Status):
                self._failure = self._failure or message.failure
            else:
                handler(message)

        try:
            _read_all(self._incoming, take)
        finally:
            self._unwatched.set()
            handler(None)

    def _watch(self) -> None:
        """Counts beats and not seconds, which also pass while the computer sleeps."""
        while not self._unwatched.wait(BEAT_S):
            self._silent_beats += 1
            if self._silent_beats > SILENT_BEATS:
                self._kill(f"it did not respond for {BEAT_S * SILENT_BEATS:g} s")
                return

    def _kill(self, why: str) -> None:
        self._failure = self._failure or why
        self._process.kill()

    def _wait(self, timeout_s: float) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout_s)
        return self._process.returncode


class _Parent(Link):
    """The child's end. It passes on the exception that ends the child, if one does."""

    def listen(self, handler: Handler) -> None:
        try:
            _read_all(self._incoming, handler)
        except Exception as error:  # a message can need a library that does not load
            self._report(error)
            _show_if_fault(error)
        finally:
            handler(None)

    def hang_up(self, timeout_s: float = 5) -> None:
        self._report(sys.exception())
        super().hang_up(timeout_s)

    def _report(self, error: BaseException | None) -> None:
        if isinstance(error, Exception):
            self.send(_Status(describe_failure(error)))


_parent: _Parent


def link_to_parent(handler: Handler) -> Link:
    """In a `Child`'s module. `handler` gets each message on a thread, and None at the end."""
    _start(_parent.listen, handler)
    return _parent


def run_as_child() -> None:
    """Where a child begins. It outlives Ctrl+C, and finishes when its parent hangs up."""
    global _parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _, incoming, outgoing, module = sys.argv
    _parent = _Parent(_adopt(int(incoming)), _adopt(int(outgoing)), BEAT_S)
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except Exception as error:
        _show_if_fault(error)
        _parent.hang_up()
        sys.exit(1)
    _parent.hang_up()


def _spawn(module: str, pipes: Sequence[int], pass_fds: Sequence[int]) -> subprocess.Popen[bytes]:
    # Idle pools of numeric threads spin, and would take time from the display.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    python, inherited = sys.executable, dict[str, Any]()
    if sys.platform == "win32":
        pipes = [msvcrt.get_osfhandle(pipe) for pipe in pipes]
        for handle in pipes:
            os.set_handle_inheritable(handle, True)
        inherited["startupinfo"] = subprocess.STARTUPINFO(lpAttributeList={"handle_list": pipes})
        # A venv's python.exe only launches the real one. It is bypassed as in `multiprocessing`,
        # so that the process we watch and stop is the one that does the work.
        environment["__PYVENV_LAUNCHER__"], python = python, vars(sys)["_base_executable"]
    else:
        inherited["pass_fds"] = [*pipes, *pass_fds]
    code = f"from {__name__} import run_as_child; run_as_child()"
    return subprocess.Popen(
        [python, "-P", "-c", code, *map(str, pipes), module],
        stdin=subprocess.DEVNULL,
        stdout=sys.__stderr__ or subprocess.DEVNULL,
        env=environment,
        **inherited,
    )


def _adopt(pipe: int) -> int:
    """An inherited pipe as a descriptor, which no further process will inherit."""
    if sys.platform == "win32":
        pipe = msvcrt.open_osfhandle(pipe, os.O_BINARY)
    os.set_inheritable(pipe, False)
    return pipe


def _read_all(pipe: IO[bytes], handler: Handler) -> None:
    with contextlib.suppress(EOFError, pickle.UnpicklingError), pipe:
        while True:
            handler(pickle.load(pipe))


def _show_if_fault(error: Exception) -> None:
    if is_fault(error):
        traceback.print_exception(error)


def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
