"""Real HTTP servers on loopback that answer as a test tells them to, however badly."""

import asyncio
import inspect
import itertools
import json
import socket
import threading
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from tests.support.offers import challenge, encoded
from tollmap.serve.server import listen, serving, url_of


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    writer: asyncio.StreamWriter
    at: float = field(default_factory=time.monotonic)

    @property
    def json(self):
        return json.loads(self.body)


def reply(status, body=b"{}", **headers):
    payload = body if isinstance(body, bytes) else json.dumps(body).encode()
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} -\r\nContent-Length: {len(payload)}\r\n{lines}\r\n".encode("latin-1") + payload


def paywall(*options, document=None, **more):
    return reply(402, payment_required=encoded(document or challenge(*options, **more)))


class Host:
    """A route is bytes, or a function of the request that returns bytes, or None once it has written by itself."""

    def __init__(self, loop, address, tls):
        self.loop, self.address, self.tls = loop, address, tls
        self.routes, self.log = {}, []
        self.connections = self.in_flight = self.peak = self.port = 0
        self.delay = 0
        self._tasks = set()
        self.start()

    def start(self):
        async def listen():
            return await asyncio.start_server(self._serve, self.address, self.port, ssl=self.tls, limit=1 << 20)

        self._server = asyncio.run_coroutine_threadsafe(listen(), self.loop).result()
        self.port = self._server.sockets[0].getsockname()[1]

    def stop(self):
        async def close():
            self._server.close()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(close(), self.loop).result()

    def url(self, path=""):
        return f"{'https' if self.tls else 'http'}://{self.address}:{self.port}{path}"

    def on(self, route, answer):
        """`route` is "/path" for any method, or "METHOD /path". A path ending in * covers all below it."""
        method, _, path = route.rpartition(" ")
        self.routes.setdefault(path, {})[method] = answer
        return self.url(path)

    def lists(self, items, largest_page=1_000):
        def page(request):
            limit, offset = min(int(request.query["limit"]), largest_page), int(request.query["offset"])
            rows = [{"resource": item} if isinstance(item, str) else item for item in items[offset : offset + limit]]
            return reply(200, {"items": rows, "pagination": {"limit": limit, "offset": offset, "total": len(items)}})

        return self.on("/discovery/resources", page)

    @property
    def probes(self):
        return [request for request in self.log if request.path != "/robots.txt"]

    @property
    def asked(self):
        return [f"{request.method} {request.path}" for request in self.probes]

    async def _serve(self, reader, writer):
        self.connections += 1
        self._tasks.add(asyncio.current_task())
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
                method, target, _ = first.split(" ")
                headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                url = urlsplit(target)
                answer = await self._answer(
                    Request(method, url.path, dict(parse_qsl(url.query)), headers, body, writer)
                )
                if answer is None:
                    break
                writer.write(answer)
                await writer.drain()
        except (asyncio.IncompleteReadError, asyncio.CancelledError, OSError):
            pass
        finally:
            self._tasks.discard(asyncio.current_task())
            writer.close()

    async def _answer(self, request):
        self.log.append(request)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            await asyncio.sleep(self.delay)
            methods = self.routes.get(request.path) or next(
                (
                    found
                    for path, found in self.routes.items()
                    if path[-1] == "*" and request.path.startswith(path[:-1])
                ),
                None,
            )
            answer = reply(404) if methods is None else methods.get(request.method, methods.get("", reply(405)))
            answer = answer(request) if callable(answer) else answer
            return await answer if inspect.isawaitable(answer) else answer
        finally:
            self.in_flight -= 1


class Hosts:
    """Each host has its own loopback address, and so is its own provider."""

    def __init__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._numbers = itertools.count()
        self._apps = AsyncExitStack()
        self.all = []

    def __call__(self, tls=None, address=None):
        number = next(self._numbers)
        self.all.append(Host(self._loop, address or f"127.7.{number // 200}.{1 + number % 200}", tls))
        return self.all[-1]

    def serve(self, app):
        """A real ASGI application. Returns its URL."""
        listener = listen("127.0.0.1", 0)
        asyncio.run_coroutine_threadsafe(self._apps.enter_async_context(serving(app, listener)), self._loop).result()
        return url_of(listener)

    def stop_serving(self):
        asyncio.run_coroutine_threadsafe(self._apps.aclose(), self._loop).result()

    def close(self):
        self.stop_serving()
        for host in self.all:
            host.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
