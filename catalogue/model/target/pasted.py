"""What a merchant pastes to name a route or a site: a URL or a host, bare, wrapped or inside a command."""

import re
import shlex
from typing import NamedTuple

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.model.address import Address, UrlError, ip_literal, is_loopback, parse_address

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_MANIFESTS = ("/.well-known/x402", "/.well-known/x402.json", "/openapi.json")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_HOST_AND_SLASH = r"(?<![\w@./:-])(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?[/?]"
_URL = re.compile(rf"(?:https?://|{_HOST_AND_SLASH})[^\s\"<>`\u201c\u201d]*", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z\d+.-]*://", re.IGNORECASE)
_MISTYPED_SCHEME = re.compile(r"(?<![^\s\"'<(])(https?)(?::/{0,3}|//)(?=[\w\[])", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"(?<=[^/]/)<(?:\w+:)?([\w-]+)>")
_RAW_REQUEST = re.compile(r"(?P<place>\S+)\s+HTTP/[\d.]+(?:.*?\sHost:\s*(?P<host>\S+))?", re.IGNORECASE | re.DOTALL)
_MARKDOWN_LINK = re.compile(r"\[[^\]\n]{0,2048}\]\((\S+)\)")
_OPENING, _CLOSING = "\"'<([`*\u2018\u201c", "\"'>`.,;!\u2019\u201d"
_CURL_SENDS = ("-d", "--data", "--json", "-F", "--form")
_CURL_TAKES_A_VALUE = (
    *("-H", "--header", "-e", "--referer", "-A", "--user-agent", "-u", "--user", "-b", "--cookie", "-x", "--proxy"),
    *("-o", "--output", "-m", "--max-time", "-w", "--write-out", "--connect-timeout", "--cacert", "--resolve"),
)


class Pasted(NamedTuple):
    """`method` is None where none was named."""

    address: Address
    method: str | None = None

    @classmethod
    def of(cls, address: Address, method: str | None) -> "Pasted":
        """A manifest's own URL stands for its site."""
        return cls(address._replace(path="/", query="")) if address.path in _MANIFESTS else cls(address, method)

    @property
    def is_origin(self) -> bool:
        """Whether it names a whole site. With a method, it names the route at the site's root."""
        return self.address.path == "/" and not self.address.query and self.method is None


def read_pasted(text: str) -> Pasted:
    if len(text) > limits.SUBMISSION_BYTES:
        raise InputError(f"That is longer than {limits.SUBMISSION_BYTES:,} characters. Give only the URL.")
    text = _INVISIBLE.sub("", text).strip().strip("`").removeprefix("$ ").strip()
    first, *rest = text.split(maxsplit=1) or [""]
    if first.lower() in ("curl", "curl.exe"):
        place, method = _in_curl("".join(rest))
    elif first.upper() in _METHODS and rest:
        place, method = _in_request(rest[0]), first.upper()
    else:
        place, method = text, None
    try:
        return Pasted.of(parse_address(_with_scheme(_unwrapped(place))), method)
    except UrlError as error:
        raise InputError(f"The URL {error}. Give a route, as https://api.example.com/weather, or a host.") from None


def _in_request(line: str) -> str:
    """What follows the method. A raw request names its host in a header."""
    if (raw := _RAW_REQUEST.match(line)) is None:
        return line
    return (raw["host"] or "") + raw["place"] if raw["place"].startswith("/") else raw["place"]


def _in_curl(arguments: str) -> tuple[str, str | None]:
    try:
        words = shlex.split(re.sub(r"[\\^](?=\s)", "", arguments))
    except ValueError:
        return arguments, None
    places, method, sends = [], None, False
    for before, word in zip(["", *words], words, strict=False):
        if before == "--request" or re.fullmatch(r"-[a-zA-Z]*X", before):
            method = word.upper()
        elif word.startswith(("-X", "--request=")):
            method = word.removeprefix("-X").removeprefix("--request=").upper()
        elif word.startswith(_CURL_SENDS):
            sends = True
        elif not word.startswith("-") and before not in _CURL_TAKES_A_VALUE and not _is_data_flag(before):
            places.append(word)
    implied = "POST" if sends and not {"-G", "--get"} & set(words) else None
    place = next((word for word in places if "://" in word), places[-1] if places else "")
    return place, method if method in _METHODS else implied


def _is_data_flag(word: str) -> bool:
    return word in _CURL_SENDS or (word.startswith(("--data-", "--form-")) and "=" not in word)


def _unwrapped(text: str) -> str:
    """A bracket at the end belongs to the URL only if the URL opened it."""
    text = _MISTYPED_SCHEME.sub(r"\1://", _PLACEHOLDER.sub(r":\1", text))
    if link := _MARKDOWN_LINK.search(text):
        text = link[1]
    if url := _URL.search(text):
        text = url[0]
    text = (text if ip_literal(text.partition("]")[0][1:]) else text.lstrip(_OPENING)).rstrip(_CLOSING)
    while (pair := {")": "(", "]": "["}.get(text[-1:])) and text.count(text[-1]) > text.count(pair):
        text = text[:-1].rstrip(_CLOSING)
    return text


def _with_scheme(place: str) -> str:
    """A server on this machine seldom has a certificate."""
    if _SCHEME.match(place):
        return place
    address = parse_address(f"https://[{place}]" if ":" in place and ip_literal(place) else f"https://{place}")
    if not is_loopback(address.host):
        return address.url
    return "http" + address.url.removeprefix("https")
