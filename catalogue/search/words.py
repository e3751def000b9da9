"""Splitting text into the words that carry its meaning."""

import re
import threading
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

import Stemmer

from catalogue.base.english import FUNCTION_WORDS

_WORD = re.compile(r"[^\W_]+")
_NAME_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
_PATH_NOISE = frozenset({"api", "apis", "v", "x", "www"})
_IDENTIFIER = re.compile(r"\b(?:0x[0-9a-fA-F]{6,}|(?=[\w-]*\d[\w-]*\d[\w-]*\d[\w-]*\d)[\w-]{16,})")

_stemmer, _stemmer_lock = Stemmer.Stemmer("english"), threading.Lock()


def all_words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def content_words(text: str) -> list[str]:
    return [word for word in all_words(text) if word not in FUNCTION_WORDS]


def name_words(name: str) -> list[str]:
    """`getWeatherForecast_v2` as its words, with no digits."""
    return _NAME_PART.findall(name)


def route_words(route: str) -> str:
    """A path or an MCP tool's name, without its escapes and identifiers."""
    return without_identifiers(unquote(route))


def title_words(name: str, route: str) -> list[str]:
    """The words of a name and of a path or MCP tool, each once."""
    from_route = [word for word in name_words(route_words(route)) if word.lower() not in _PATH_NOISE]
    return distinct(name_words(name) + from_route)


def short_name(domain: str) -> str:
    """What people call a provider: `acme` for `acme.co.uk`. A bare address has no such name."""
    name = domain.partition(".")[0]
    return "" if name.isdigit() else name


def without_identifiers(text: str) -> str:
    return _IDENTIFIER.sub("", text)


def distinct(words: list[str]) -> list[str]:
    """Each word once, whatever its case."""
    return list({word.lower(): word for word in words}.values())


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))
