"""Serving an application on a socket that is already bound."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

from catalogue.base.errors import TollmapError
from tollmap.serve.connections import TimedConnection

log = logging.getLogger(__name__)

# Connections are accepted a few at a time, so that a burst cannot use up the open files before any is dropped.
_ACCEPTED_AT_ONCE = 32
_WAITING_TO_BE_ACCEPTED = 2_048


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
