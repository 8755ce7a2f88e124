"""An Open Gaze server on loopback, for trying the Gazepoint path without a Gazepoint.

It is written from Gazepoint's API manual, and from a GP3's traffic as Edwin Dalmaijer captured it
for PyOpenGaze in 2017. It shares no protocol code with the driver. Its gaze is simulated.
"""

import select
import socket
import threading
from collections.abc import Iterable
from random import Random
from time import perf_counter
from typing import Self

from tracker.emulator.control import Control
from tracker.emulator.quirks import USUAL
from tracker.errors import GazelabError, reason
from tracker.screen import Screen

_LONGEST_WAIT_S = 0.01
_LONGEST_LINE = 1 << 20
_MOST_UNSENT = 1 << 26


class _Client:
    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setblocking(False)
        self.connection = connection
        self.enabled: set[str] = set()
        self.unread = b""
        self.unsent = bytearray()


class Emulator(Control):
    """The counter, the clock, the calibration and all settings outlast a connection."""

    def __init__(
        self,
        port: int = 0,
        rate_hz: float = 60,
        screen: Screen | None = None,
        seed: int = 0,
        *,
        product: str = "EMULATOR",
        quirks: Iterable[str] = USUAL,
    ) -> None:
        """With `product="GP3"`, a client cannot tell it from a real tracker, or steer its eyes."""
        super().__init__(rate_hz, screen or Screen(1920, 1080), seed, product, quirks)
        self.port = port
        self._cuts = Random(seed)
        self.start()

    @property
    def address(self) -> str:
        return f"gazepoint://127.0.0.1:{self.port}"

    def start(self) -> None:
        try:
            server = socket.create_server(("127.0.0.1", self.port))
        except OSError as error:
            raise GazelabError(
                f"The emulator cannot use port {self.port} ({reason(error)}); give a free port."
            ) from error
        self.port = server.getsockname()[1]
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, args=(server,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Drop the clients and stop listening, until the next `start`."""
        self._stopping.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _serve(self, server: socket.socket) -> None:
        clients: list[_Client] = []
        try:
            while not self._stopping.is_set():
                wait_s = min(max(self.next_s - perf_counter(), 0), _LONGEST_WAIT_S)
                sockets = [server, *(client.connection for client in clients)]
                ready = select.select(sockets, [], [], wait_s)[0]
                if server in ready:
                    clients.append(_Client(server.accept()[0]))
                for message in self.messages_until(perf_counter()):
                    for client in clients:
                        client.unsent += message(client.enabled)
                for client in list(clients):
                    try:
                        if client.connection in ready:
                            self._listen(client)
                        self._flush(client)
                    except OSError:
                        clients.remove(client)
                        client.connection.close()
        finally:
            server.close()
            for client in clients:
                client.connection.close()

    def _listen(self, client: _Client) -> None:
        data = client.connection.recv(1 << 16)
        if not data or len(client.unread) > _LONGEST_LINE:
            raise ConnectionError
        *lines, client.unread = (client.unread + data).split(b"\r\n")
        for line in lines:
            client.unsent += self.answer(line, client.enabled)

    def _flush(self, client: _Client) -> None:
        """A client that does not read holds nobody up, and gets its backlog later."""
        size = len(client.unsent)
        if "split_packets" in self.quirks:  # the end of a message waits for the next round
            size = max(size - self._cuts.randrange(40), 0)
        try:
            if size:
                del client.unsent[: client.connection.send(client.unsent[: min(size, 1 << 18)])]
        except BlockingIOError:
            if size > _MOST_UNSENT:
                raise
