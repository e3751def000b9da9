"""A client's connection, with a deadline whenever the server is waiting for the client."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from catalogue.base import limits

# A client that takes this much of a long reply before its deadline is given a new one.
_PROGRESS_BYTES = 64 * limits.KIB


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
