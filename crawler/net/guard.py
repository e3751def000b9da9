"""Which addresses may be dialled, and looking up the names that lead to them."""

import asyncio
import re
import socket
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from catalogue.base.errors import InputError
from catalogue.model.address import Address, ip_literal, is_loopback, parse_address

Ip = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

# `is_global` passes these, or passes them in some Python versions.
_NOT_PUBLIC = [
    ip_network(cidr)
    for cidr in (
        "192.0.0.0/24",  # RFC 6890: protocol assignments
        "192.88.99.0/24",  # RFC 7526: 6to4 relays
        "168.63.129.16/32",  # Azure's host agent, which only its own guests can reach
        "224.0.0.0/3",  # RFC 5771, RFC 1112: multicast and reserved
        "2001::/23",  # RFC 2928: protocol assignments, with Teredo's embedded IPv4
        "2002::/16",  # RFC 3056: 6to4, with an embedded IPv4 address
        "3fff::/20",  # RFC 9637: documentation
    )
]
# Outside this lie the IPv4-mapped, IPv4-compatible, NAT64, site-local and multicast ranges.
_GLOBAL_UNICAST = ip_network("2000::/3")
# RFC 1918, RFC 6598 (which overlay networks use), RFC 4193 and loopback. Link-local ranges are left out.
_PRIVATE = [
    ip_network(cidr)
    for cidr in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "127.0.0.0/8", "fc00::/7", "::1")
]
# The metadata services that lie inside those ranges.
_METADATA = [
    ip_network(cidr)
    for cidr in (
        "100.100.100.200",  # Alibaba Cloud
        "fd00:ec2::/32",  # AWS
        "fd20:ce::254",  # Google Cloud
        "fd00:c1::a9fe:a9fe",  # Oracle Cloud
        "fd00:a9fe:a9fe::1",  # Akamai
        "fd00:42::42",  # Scaleway
    )
]
_PROXY = re.compile(r"http://([^\s/@]+@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?/?", re.ASCII)
_CONTACT = re.compile(r"[!-'*-\[\]-~]{3,200}")

# A look-up cannot be cancelled, so its thread outlives a request that timed out.
_THREADS = threading.BoundedSemaphore(2_048)


def is_public(ip: Ip) -> bool:
    if ip.version == 6 and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not any(ip in network for network in _NOT_PUBLIC)


def is_private(ip: Ip) -> bool:
    """Whether an operator's own API could be there, so that an internal request may dial it."""
    return any(ip in network for network in _PRIVATE) and not any(ip in network for network in _METADATA)


class Guard:
    """The operator's terms for leaving this machine.

    It permits public addresses over HTTPS, and the ranges that the operator allowed over either scheme. Requests go
    through `proxy` if there is one, and tell merchants of `contact`.
    """

    def __init__(
        self, unsafe_allowed: Iterable[Network] = (), proxy: str | None = None, contact: str | None = None
    ) -> None:
        if proxy and not _PROXY.fullmatch(proxy):
            raise InputError("Write --proxy as http://host:port, with user:password@ before the host if it needs them.")
        if contact and not _CONTACT.fullmatch(contact):
            raise InputError("Write --contact as one URL or e-mail address in ASCII, with no spaces or brackets.")
        self.unsafe_allowed = tuple(unsafe_allowed)
        self.proxy, self.contact = proxy or None, contact
        self._opened: set[tuple[Ip, int | None]] = set()
        self._plain_hosts: dict[str, bool] = {}

    def permits(self, ip: Ip, *, tls: bool, port: int | None = None) -> bool:
        return self._allowed(ip) or (ip, port) in self._opened or (tls and is_public(ip))

    def also_permitting(self, address: Address) -> "Guard":
        """A guard that also permits this very host and port, which must be on loopback, and reaches it directly."""
        assert is_loopback(address.host)
        guard = Guard(self.unsafe_allowed, None, self.contact)
        ips = [ip] if (ip := ip_literal(address.host)) else [ip_address("127.0.0.1"), ip_address("::1")]
        guard._opened = {(ip, URL(address.origin).port) for ip in ips}
        return guard

    def upgraded(self, address: Address) -> Address:
        """An http:// URL as https://, unless its host is local. May look the host up, so keep it off the loop."""
        if not address.origin.startswith("http:"):
            return address
        if address.host not in self._plain_hosts:
            self._plain_hosts[address.host] = self._is_local(address.host)
        return address if self._plain_hosts[address.host] else parse_address("https" + address.url[4:])

    def _allowed(self, ip: Ip) -> bool:
        return any(ip in network for network in self.unsafe_allowed)

    def _is_local(self, host: str) -> bool:
        if ip := ip_literal(host):
            return self._allowed(ip) or not is_public(ip)
        if host.rpartition(".")[2] == "localhost":
            return True
        # Only a private range can be behind a name like this, so loopback alone needs no look-up.
        if all(network.is_loopback for network in self.unsafe_allowed):
            return False
        try:
            return any(self._allowed(ip_address(found[4][0])) for found in socket.getaddrinfo(host, None))
        except OSError:
            return False


def is_on_the_internet(address: Address) -> bool:
    """As far as its URL shows. Only a private host is ever asked over plain HTTP."""
    ip = ip_literal(address.host)
    return address.origin.startswith("https:") and (ip is None or is_public(ip))


class ResolverBusy(OSError):
    """So many look-ups are stuck that no other can begin. That is our own trouble, and not the name's."""


class DnsResolver(AbstractResolver):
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
