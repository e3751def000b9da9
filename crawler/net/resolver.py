"""Looking up host names, each on a thread of its own so that no slow name makes a healthy one wait."""

import asyncio
import socket
import threading
from concurrent.futures import Future
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult

# A look-up cannot be cancelled, so its thread outlives a request that timed out.
_THREADS = threading.BoundedSemaphore(2_048)


class ResolverBusy(OSError):
    """So many look-ups are stuck that no other can begin. That is our own trouble, and not the name's."""


class Resolver(AbstractResolver):
    """asyncio's own resolver shares a few threads with all else, and time in their queue would count as a timeout."""

    async def resolve(self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC) -> list[Any]:
        if not _THREADS.acquire(blocking=False):
            raise ResolverBusy("too many name look-ups are waiting")
        answer: Future[list[Any]] = Future()
        answer.set_running_or_notify_cancel()
        threading.Thread(target=_look_up, args=(host, port, family, answer), daemon=True).start()
        numeric = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=place[0], port=place[1], family=kind, proto=protocol, flags=numeric)
            for kind, _, protocol, _, place in await asyncio.wrap_future(answer)
        ]

    async def close(self) -> None:
        pass


def _look_up(host: str, port: int, family: socket.AddressFamily, answer: Future[list[Any]]) -> None:
    try:
        answer.set_result(socket.getaddrinfo(host, port, family, socket.SOCK_STREAM, flags=socket.AI_ADDRCONFIG))
    except Exception as error:
        answer.set_exception(error)
    finally:
        _THREADS.release()
