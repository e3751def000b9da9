"""Serving an application on a socket that is already bound, with a deadline whenever it waits for a client."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from catalogue.base import limits
from catalogue.base.errors import TollmapError

# A client that takes this much of a long reply before its deadline is given a new one.
_PROGRESS_BYTES = 64 * limits.KIB


log = logging.getLogger(__name__)

# Connections are accepted a few at a time, so that a burst cannot use up the open files before any is dropped.
_ACCEPTED_AT_ONCE = 32
_WAITING_TO_BE_ACCEPTED = 2_048


class TimedConnection(H11Protocol):
    """uvicorn's connection, which by itself waits for ever for a first request, for a body and for a reader."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch()
        if len(self.connections) > limits.CONNECTIONS:
            self._drop_longest_waiting()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._watch()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._stop_timer()
        self._watch()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._watch()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._stop_timer()
        self._watch()

    def _is_waiting_for_client(self) -> bool:
        return self.conn.their_state in (h11.IDLE, h11.SEND_BODY) or self.transport.get_write_buffer_size() > 0

    def _watch(self) -> None:
        """A deadline that is already running stands, so that a trickle of bytes gains nothing."""
        if not self._is_waiting_for_client():
            self._stop_timer()
        elif self._timer is None:
            unsent = self.transport.get_write_buffer_size()
            self._timer = self.loop.call_later(limits.CLIENT_SECONDS, self._on_deadline, unsent)

    def _on_deadline(self, unsent_before: int) -> None:
        self._timer = None
        taken = unsent_before - self.transport.get_write_buffer_size()
        if self._is_waiting_for_client() and taken < _PROGRESS_BYTES:
            self._drop()
        else:
            self._watch()

    def _drop_longest_waiting(self) -> None:
        """That is this connection itself if every other one is being answered."""
        deadlines = {
            other: other._timer.when()
            for other in self.connections
            if isinstance(other, TimedConnection) and other._timer
        }
        min(deadlines, key=deadlines.__getitem__)._drop()

    def _drop(self) -> None:
        self._stop_timer()
        self.connections.discard(self)
        self.transport.abort()

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise TollmapError(f"Cannot serve on {host} port {port}: {error.strerror}. Pass another --port.") from None
    # Connections inherit this. asyncio sets it only on sockets of its own making, and without it replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The process has other work to end too, so it handles signals itself."""
        yield


@asynccontextmanager
async def serving(app: ASGIApp, *listeners: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http=TimedConnection,
        ws="none",
        backlog=_ACCEPTED_AT_ONCE,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve(list(listeners)))
    while not server.started and not task.done():
        await asyncio.sleep(0.01)
    if not server.started:
        raise TollmapError("The server could not start.")
    for listener in listeners:
        listener.listen(_WAITING_TO_BE_ACCEPTED)  # asyncio takes the one number for both
    try:
        yield
    finally:
        server.should_exit = True
        await task


async def serve_until(app: ASGIApp, listener: socket.socket, stop: asyncio.Event) -> None:
    async with serving(app, listener):
        log.info("Serving on %s", url_of(listener))
        await stop.wait()
