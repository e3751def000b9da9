"""Who is calling: the server's own machine, or a client at some address."""

from ipaddress import ip_network

from starlette.requests import Request

from catalogue.model.address import ip_literal, is_loopback

_FORWARDED = ("forwarded", "x-forwarded-for", "x-real-ip")


def is_this_machine(request: Request) -> bool:
    """A proxy here, a page that rebinds its name to us and another site's page all speak for a stranger."""
    client = request.client.host if request.client else ""
    own_address, _ = request.scope.get("server") or ("", 0)
    if any(header in request.headers for header in _FORWARDED) or not (is_loopback(client) or client == own_address):
        return False
    called = request.url.hostname or ""
    is_own_page = "origin" not in request.headers or is_from_own_page(request)
    return is_own_page and (is_loopback(called) or called == own_address)


def is_from_own_page(request: Request) -> bool:
    return request.headers.get("origin", "").partition("://")[2] == request.headers.get("host")


def address_of_client(request: Request) -> str:
    """One IPv6 user has a whole /64."""
    ip = ip_literal(request.client.host if request.client else "")
    return str(ip_network((ip, 64), strict=False) if ip and ip.version == 6 and not ip.ipv4_mapped else ip)
