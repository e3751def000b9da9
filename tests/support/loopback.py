"""Keeping a crawl of generated input on the hosts that the test itself started."""

import socket
from contextlib import contextmanager
from ipaddress import ip_network
from unittest.mock import patch

from crawler.net.guard import DnsResolver, Guard
from tests.support.world import LOOPBACK


class OwnHostsGuard(Guard):
    """Permits no public address, and no loopback address but those of `hosts`."""

    def __init__(self, hosts):
        super().__init__([ip_network(LOOPBACK)])
        self._hosts = hosts

    def permits(self, ip, *, tls, port=None):
        return any(str(ip) == host.address for host in self._hosts.all)


@contextmanager
def no_look_ups():
    """Every name fails to resolve, and no name server is asked."""

    async def refuse(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "a test looks no name up")

    with patch.object(DnsResolver, "resolve", refuse):
        yield
