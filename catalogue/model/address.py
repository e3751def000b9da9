"""Addresses: URLs normalised so that one resource is one target, and the provider and tool id that each gives."""

import hashlib
import ipaddress
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urlencode

from yarl import URL

from catalogue.base import limits

if TYPE_CHECKING:
    from tldextract import TLDExtract

PARAMETER = re.compile(r"(?<=/):([A-Za-z_]\w*)(?=[/.]|$)", re.ASCII)
_BRACKETED = re.compile(r"(?<=/)(?:\{|\[|%7B|%5B)([A-Za-z_][\w-]*)(?:\}|\]|%7D|%5D)(?=[/.]|$)", re.ASCII | re.I)
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
# Platforms that give each tenant a name under their own, and that the bundled public suffix list lacks.
_HOSTING_PLATFORMS = ("up.railway.app", "koyeb.app", "modal.run", "val.run", "loca.lt", "nip.io", "sslip.io")
# Under these two the tenant is an IP address, which may be written with dots.
_DOTTED_TENANT = re.compile(r"(?<!\d)(?:\d{1,3}\.){4}(?:nip|sslip)\.io$")
_NUMERIC_LABEL = re.compile(r"\d+|0x[0-9a-f]*")


class UrlError(ValueError):
    """The error for text that is not a URL that can be probed."""


class Address(NamedTuple):
    """A normalised URL, split where rules look at it. `:name` in the path is a parameter."""

    origin: str
    host: str
    path: str
    query: str

    @property
    def url(self) -> str:
        return f"{self.origin}{self.path}?{self.query}" if self.query else self.origin + self.path

    @property
    def domain(self) -> str:
        """The registrable domain, which is also the provider unless the operator has labelled one."""
        return provider_of(self.host)

    @property
    def parameters(self) -> list[str]:
        return PARAMETER.findall(self.path)


def concrete(address: Address, sample: Mapping[str, Any]) -> Address:
    """A value fills one path segment and cannot leave it. A parameter with no value stays as written."""
    values = {name: value for name, value in sample.get("path", {}).items() if value.strip(".")}
    path = PARAMETER.sub(lambda found: quote(values.get(found[1], ""), safe="") or found[0], address.path)
    present = {pair.partition("=")[0] for pair in address.query.split("&")}
    added = urlencode({name: value for name, value in sample.get("query", {}).items() if quote(name) not in present})
    return address._replace(path=path, query="&".join(filter(None, (address.query, added))))


def stored_address(url: str, origin: str, host: str) -> Address:
    """An address from its stored parts, which need no second normalising."""
    path, _, query = url[len(origin) :].partition("?")
    return Address(origin, host, path, query)


@lru_cache(4_096)
def split_address(url: str) -> Address:
    """The parts of a URL that is already normalised."""
    scheme, _, rest = url.partition("://")
    authority = rest.partition("/")[0]
    return stored_address(url, f"{scheme}://{authority}", re.sub(r":\d+$", "", authority).strip("[]"))


def parse_address(text: str) -> Address:
    """Fold case, default ports, dot segments, escapes, the order of query keys and the fragment away."""
    text = text.strip()
    if len(text) > limits.URL_CHARS:
        raise UrlError(f"is longer than {limits.URL_CHARS} characters")
    if not text.isprintable():
        raise UrlError("holds control or invisible characters")
    if not text[:8].lower().startswith(("http://", "https://")):
        raise UrlError("must start with https://")
    try:
        url = URL(text)
        host, port = (url.raw_host or "").lower().removesuffix("."), url.port
    except ValueError:
        raise UrlError("has a malformed host or port") from None
    if url.raw_user is not None or url.raw_password is not None:
        raise UrlError("must not hold a user name or password")
    host = _canonical_host(host)
    if not port:
        raise UrlError("has a malformed host or port")
    origin = f"{url.scheme}://[{host}]" if ":" in host else f"{url.scheme}://{host}"
    if not url.is_default_port():
        origin += f":{port}"
    path = _BRACKETED.sub(lambda match: ":" + match[1].replace("-", "_"), url.raw_path)
    pairs = sorted(filter(None, url.raw_query_string.split("&")), key=lambda pair: pair.partition("=")[0])
    address = Address(origin, host, path, "&".join(pairs))
    # A plain URL is measured as the HTTPS one that it will be tried as.
    if len("https:" + address.url.partition(":")[2]) > limits.URL_CHARS:
        raise UrlError(f"is longer than {limits.URL_CHARS} characters")
    return address


@lru_cache(maxsize=65_536)
def _canonical_host(host: str) -> str:
    if ip := ip_literal(host):
        return str(ip)
    # Resolvers read 0x7f.1 and 2130706433 as addresses, which would hide one provider behind many names.
    if len(host) > 253 or not _HOST_NAME.fullmatch(host) or _NUMERIC_LABEL.fullmatch(host.rpartition(".")[2]):
        raise UrlError("has a malformed host")
    return host


def ip_literal(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return None if "%" in host else ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    if ip := ip_literal(host):
        return ip.is_loopback
    return host == "localhost"


@lru_cache(maxsize=65_536)
def provider_of(host: str) -> str:
    """The registrable domain, so that each tenant of a platform such as vercel.app is its own provider."""
    if ip_literal(host):
        return host
    if tenant := _DOTTED_TENANT.search(host):
        return tenant[0]
    return _suffix_list()(host).top_domain_under_public_suffix or ".".join(host.split(".")[-2:])


@cache
def _suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract  # slow to import, and resolving never needs it

    return TLDExtract(
        suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True, extra_suffixes=_HOSTING_PLATFORMS
    )


def url_key(url: str) -> str:
    """Targets are found by a hash, because databases cannot index long text."""
    return hashlib.sha256(url.encode()).hexdigest()[:32]


def tool_id(method: str, address: Address, mcp_tool: str = "") -> str:
    """`host:path-words:hash`. A host name holds no colon, so `host:*` matches that host's tools alone."""
    words = "-".join(re.findall(r"[a-z0-9]+", (mcp_tool or address.path).lower()))[-48:].strip("-")
    digest = hashlib.sha256(f"{method} {address.url}\n{mcp_tool}".encode()).hexdigest()[:12]
    return f"{address.host.replace(':', '-')}:{words or 'root'}:{digest}"
