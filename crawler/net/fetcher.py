"""The one door through which every request to a stranger's address leaves."""

import asyncio
import errno
import os
import socket
import ssl
import struct
import sys
import time
from collections.abc import AsyncIterator
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Self

import aiohttp
import certifi
from aiohttp.connector import Connection
from yarl import URL

from catalogue.base import limits
from catalogue.model.target.reasons import ProbeReason
from crawler.net.compression import ENCODINGS, inflate
from crawler.net.guard import DnsResolver, Guard, Ip, ResolverBusy, is_private
from crawler.net.messages import Abandoned, Answer, FetchRequest, NoAnswer
from crawler.sanitise import excerpt

_PRODUCT = f"tollmap/{version('tollmap')}"
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "gzip"}
# This machine has run out of something, or has no route at all.
_OUR_ERRORS = frozenset({errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.ENETDOWN})
_TCP_INFO_IDLE_TIMES = struct.Struct("=44xI4xI")  # tcpi_last_data_sent, tcpi_last_data_recv


@dataclass(slots=True, eq=False)
class _Attempt:
    """What the connector and the response learn about the request that the current task is making."""

    tls: bool
    internal: bool
    refused: str = ""
    may_repeat: bool = False
    dialled: bool = False
    connected: bool = False
    cut_off: bool = False
    latency_ms: int = 0


_attempt: ContextVar[_Attempt] = ContextVar("attempt")


class _TimedResponse(aiohttp.ClientResponse):
    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        attempt = _attempt.get()
        attempt.connected = True
        with _socket_copy(connection) or nullcontext() as sock:
            sent = time.perf_counter()
            response = await super().start(connection)
            attempt.latency_ms = _merchant_ms(sock, round((time.perf_counter() - sent) * 1000))
        return response


def _socket_copy(connection: Connection) -> socket.socket | None:
    """A copy, because the loop closes its own socket as soon as a server that has answered hangs up."""
    sock = connection.transport.get_extra_info("socket") if connection.transport else None
    return sock.dup() if sys.platform == "linux" and sock and sock.fileno() >= 0 else None


def _merchant_ms(sock: socket.socket | None, waited_ms: int) -> int:
    """Linux notes when data last left and arrived, which leaves out however long our loop took to notice."""
    if sock is None:
        return waited_ms
    info = sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO_IDLE_TIMES.size)
    since_sent, since_received = _TCP_INFO_IDLE_TIMES.unpack(info)
    return since_sent - since_received if since_sent >= since_received else waited_ms


@cache
def _trusting(bundle: str | None) -> ssl.SSLContext:
    """Loading the trusted certificates takes tens of milliseconds, and a schedule makes a fetcher every few seconds."""
    if bundle and Path(bundle).is_file():
        return ssl.create_default_context(cafile=bundle)
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # many builds of Python find no roots on the system
    return context


def _user_agent(contact: str | None) -> str:
    return f"{_PRODUCT} (x402 discovery crawler; +{contact})" if contact else f"{_PRODUCT} (x402 discovery crawler)"


class Fetcher:
    """Sends one request at a time: no redirect, cookie or retry, one deadline, and bounded headers and body."""

    def __init__(self, guard: Guard, timeout_seconds: float = limits.REQUEST_SECONDS) -> None:
        self.guard = guard
        self._out: dict[_Attempt, asyncio.Timeout] = {}
        self._timeout_seconds = timeout_seconds
        # The guard sees only new connections, so one that an internal request opened must serve no other.
        self._sessions = {internal: self._new_session() for internal in (False, True)}

    def _new_session(self) -> aiohttp.ClientSession:
        guard = self.guard
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                socket_factory=None if guard.proxy else self._socket,
                resolver=DnsResolver(),
                ssl=_trusting(os.environ.get("SSL_CERT_FILE")),
                limit=0,
                keepalive_timeout=2,
            ),
            response_class=_TimedResponse,
            headers=_HEADERS | {"User-Agent": _user_agent(guard.contact)},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            auto_decompress=False,
            max_line_size=limits.HEADER_BYTES,
            max_field_size=limits.HEADER_BYTES,
            max_headers=limits.HEADER_COUNT,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def cut_off(self, grace_seconds: float) -> None:
        """End the requests that are out within the grace period. Each that is cut off raises Abandoned."""
        at = asyncio.get_running_loop().time() + grace_seconds
        for attempt, deadline in self._out.items():
            if not deadline.expired() and (deadline.when() or 0) > at:
                attempt.cut_off = True
                deadline.reschedule(at)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _permits(self, attempt: _Attempt, ip: Ip, port: int | None = None) -> bool:
        return (attempt.internal and is_private(ip)) or self.guard.permits(ip, tls=attempt.tls, port=port)

    def _socket(self, found: aiohttp.AddrInfoType) -> socket.socket:
        """Sees the very address about to be dialled, so neither an IP literal nor a changed DNS answer gets past."""
        family, kind, protocol, _, (ip, port, *_) = found
        attempt = _attempt.get()
        if not self._permits(attempt, ip_address(ip), int(port)):
            attempt.refused = str(ip)
            raise OSError("refused by the address guard")
        attempt.dialled = True
        return socket.socket(family, kind, protocol)

    async def _destination(self, request: FetchRequest, attempt: _Attempt) -> dict[str, Any]:
        """A proxy is told to dial an address that the guard has passed, and not a name that could mean another."""
        url = URL(request.url, encoded=True)
        if self.guard.proxy is None:
            return {"url": url, "headers": request.headers}
        found = [place["host"] for place in await DnsResolver().resolve(url.raw_host or "")]
        permitted = [ip for ip in found if self._permits(attempt, ip_address(ip))]
        if not permitted:
            attempt.refused = found[0]
            raise OSError("refused by the address guard")
        return {
            "url": url.with_host(min(permitted, key=lambda ip: ip_address(ip).version)),
            "headers": {"Host": url.raw_authority, **request.headers},
            "server_hostname": url.raw_host if attempt.tls else None,
            "proxy": self.guard.proxy,
        }

    async def send(self, request: FetchRequest) -> Answer | NoAnswer:
        attempt = _Attempt(tls=request.url.startswith("https:"), internal=request.internal)
        attempt.may_repeat = request.method == "GET" and not request.at_most_once
        _attempt.set(attempt)
        seconds = request.patience * self._timeout_seconds
        answer = None
        is_satisfied = False
        self._out[attempt] = asyncio.timeout(seconds)
        try:
            async with (
                self._out[attempt],
                self._sessions[request.internal].request(
                    request.method,
                    **await self._destination(request, attempt),
                    data=request.body,
                    allow_redirects=False,
                    middlewares=(_never_again,),
                ) as response,
            ):
                if sum(len(name) + len(value) for name, value in response.raw_headers) > limits.HEADER_BYTES:
                    return _HEADERS_TOO_LARGE
                answer = Answer(response.status, _headers(response), latency_ms=attempt.latency_ms)
                is_satisfied = await _read_body(response, request, answer)
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            if attempt.cut_off and isinstance(error, TimeoutError) and (answer is None or request.method == "GET"):
                raise Abandoned from None
            failure = _translate(error, attempt, seconds)
            if answer is None:
                return failure
            answer.body_fault = failure.reason
        finally:
            del self._out[attempt]
        if answer.body and _encoding(answer) in ENCODINGS:
            # Off the loop, since a body of many tiny members takes long.
            answer.body, fault = await asyncio.to_thread(
                inflate, answer.body, _encoding(answer), request.max_body_bytes
            )
            answer.body_fault = answer.body_fault or (None if is_satisfied else fault)
        return answer


async def _never_again(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """On these two errors aiohttp silently sends a GET a second time, so they leave here as another.

    Only a kept connection, which the server may have closed before the request reached it, earns a second try.
    """
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        if _attempt.get().may_repeat and not _attempt.get().dialled:
            raise
        raise aiohttp.ClientPayloadError("the connection was dropped") from error


_HEADERS_TOO_LARGE = NoAnswer(
    ProbeReason.HEADERS_TOO_LARGE, f"the headers pass {limits.HEADER_BYTES:,} bytes or {limits.HEADER_COUNT} fields"
)


def _headers(response: aiohttp.ClientResponse) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for name, value in response.raw_headers:
        values.setdefault(name.decode("latin-1").lower(), []).append(value.decode("latin-1").strip())
    return {name: ", ".join(dict.fromkeys(repeats)) for name, repeats in values.items()}


async def _read_body(response: aiohttp.ClientResponse, request: FetchRequest, answer: Answer) -> bool:
    """Keeps the body as it was sent. True if the rest of it was not wanted."""
    # The header holds a v2 answer's terms, so a body that has not arrived with it is not worth waiting for.
    if answer.status == 402 and "payment-required" in answer.headers and not response.content.is_eof():
        return True
    sent = bytearray()
    try:
        async for chunk in _chunks(response.content):
            sent += chunk
            if len(sent) > request.max_body_bytes:
                answer.body_fault = ProbeReason.BODY_TOO_LARGE
                break
            if request.until and sent and request.until(await _so_far(bytes(sent), request, answer)):
                return True
    finally:
        answer.body = bytes(sent[: request.max_body_bytes])
    return False


async def _so_far(sent: bytes, request: FetchRequest, answer: Answer) -> bytes:
    if _encoding(answer) not in ENCODINGS:
        return sent
    body, _ = await asyncio.to_thread(inflate, sent, _encoding(answer), request.max_body_bytes)
    return body


def _encoding(answer: Answer) -> str:
    return answer.headers.get("content-encoding", "").lower()


async def _chunks(stream: aiohttp.StreamReader) -> AsyncIterator[bytes]:
    """All that arrived, even of a stream that broke."""
    try:
        async for chunk in stream.iter_any():
            yield chunk
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
        yield b"".join(stream._buffer)  # aiohttp raises at once, and has no public way to reach what it still holds
        raise


def _translate(error: Exception, attempt: _Attempt, seconds: float) -> NoAnswer:
    if isinstance(error, TimeoutError):
        awaited = "complete answer" if attempt.connected else "connection"
        return NoAnswer(ProbeReason.TIMEOUT, f"no {awaited} within {seconds:g} seconds", attempt.connected)
    if attempt.refused and not attempt.dialled:
        return NoAnswer(ProbeReason.UNSAFE_ADDRESS, f"{attempt.refused} is not a public HTTPS address", connected=False)
    if said := _our_trouble(error):
        return NoAnswer(ProbeReason.OUR_NETWORK, said, connected=False)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return NoAnswer(ProbeReason.CONNECT, f"the proxy could not connect to it ({error.status})", connected=False)
    if isinstance(error, socket.gaierror | aiohttp.ClientConnectorDNSError):
        return NoAnswer(ProbeReason.DNS, "the host name does not resolve", attempt.connected)
    if isinstance(error, aiohttp.ClientConnectorError):
        cause = (
            error.certificate_error if isinstance(error, aiohttp.ClientConnectorCertificateError) else error.os_error
        )
        if isinstance(cause, ssl.SSLError):
            return NoAnswer(
                ProbeReason.TLS, excerpt(getattr(cause, "verify_message", "") or str(cause)), attempt.connected
            )
        return NoAnswer(
            ProbeReason.CONNECT, os.strerror(error.errno) if error.errno else "no connection", attempt.connected
        )
    # aiohttp gives both header limits as a plain parsing error.
    said = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
    if "Got more than" in said or "Too many headers" in said:
        return _HEADERS_TOO_LARGE
    return NoAnswer(ProbeReason.BROKEN, excerpt(said) or type(error).__name__)


def _our_trouble(error: Exception) -> str | None:
    """What is wrong on our side, if the request failed before it could leave."""
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return "the proxy cannot be reached"
    if isinstance(error, aiohttp.ClientHttpProxyError) and error.status == 407:
        return "the proxy wants a user name and password"
    if isinstance(error, ResolverBusy) or isinstance(error.__cause__, ResolverBusy):
        return "too many name look-ups are waiting"
    if isinstance(error, aiohttp.ClientConnectorError) and error.errno in _OUR_ERRORS:
        return os.strerror(error.errno or 0)
    return None
