"""Fixed arguments: values in a listed URL that make it answer for one subject alone, as in `/screen/ACME`."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from catalogue.base.english import FUNCTION_WORDS
from catalogue.base.jsontext import Json
from catalogue.model.call.request import Endpoint

# Most path segments name an operation or a seller, so only one of these shapes is taken for a value.
_SUBJECT_ANYWHERE = re.compile(
    r"0x[0-9a-fA-F]{40,64}|(?=.*[0-9])(?=.*[A-Z])[1-9A-HJ-NP-Za-km-z]{32,44}"  # an address or a hash
    r"|@\w{2,30}|[0-9]{15,20}"  # a handle, or the id of a post
    r"|[A-Z][A-Z0-9]{1,11}",  # a ticker, or a name in capitals
    re.ASCII,
)
# Earlier in a path, a domain is as likely to be the site that a gateway stands for.
_SUBJECT = re.compile(rf"{_SUBJECT_ANYWHERE.pattern}|[A-Z]|[a-z0-9-]{{1,63}}\.(?:com|net|org|io|xyz|eth)", re.ASCII)
_A_NAME = re.compile(r"[A-Za-z]{2,20}(?:[-_][A-Za-z]{2,20})?")
_NOT_A_SUBJECT = re.compile(r"USD[CT]?|EUR|GBP|JPY|JSON|CSV|XML|HTML|PDF|PNG|SVG|API|MCP|OCR|TTS|GET|POST|X402|V\d+")
# What follows one of these says whose API it is, or which.
_MOUNT_POINT = re.compile(r"|api|x402|v\d+|agents?|sellers?|links?|proxy|gateway|pay|tools?|services?", re.I)
# Query keys that say how to answer or who is asking, and not what about.
_SETTING = re.compile(
    r"format|fmt|output|pretty|encoding|v|(api.?)?version|lang(uage)?|locale|units?|(vs.?)?currency|limit|count|offset"
    r"|page|per.?page|sort|order|fields|mode|action|method|module|op|endpoint|tier|plan|network|chain(.?id)?"
    r"|ref|source|utm_\w+|(api.?)?key|x402",
    re.I,
)
_SWITCHES = frozenset({"", "true", "false"})
_LONG_ENOUGH_TO_JOIN = 6


class FixedArgument(NamedTuple):
    """One fixed value, with the query key that holds it, or no key for a segment of the path."""

    value: str
    key: str = ""

    def is_named_in(self, need: str) -> bool:
        """As whole words, or for a long value in any spacing, so that "BTC/USDT" names BTCUSDT.

        A value that is also a small word, such as `in` or `us`, must be in capitals.
        """
        if self.value.casefold() in FUNCTION_WORDS:
            return self.value.upper() in re.findall(r"\w+", need.removeprefix("A ").removeprefix("I "))
        words, needed = _words(self.value), _words(need)
        if f" {' '.join(words)} " in f" {' '.join(needed)} ":
            return True
        joined = "".join(words)
        return len(joined) >= _LONG_ENOUGH_TO_JOIN and joined in "".join(needed)


def fixed_arguments(endpoint: Endpoint, given: Json | None) -> list[FixedArgument]:
    """Those that the input neither replaces nor asks for itself."""
    if endpoint.mcp_tool:
        return []
    replaced = endpoint.query_in(given or {})
    asked_for = {str(value).casefold() for value in (given or {}).values() if isinstance(value, str | int)}
    found = dict.fromkeys([*_in_path(endpoint), *_in_query(endpoint)])
    unreplaced = [argument for argument in found if not argument.key or argument.key not in replaced]
    return [argument for argument in unreplaced if argument.value.casefold() not in asked_for]


def telling_names(url: str, others: list[str]) -> Counter[str]:
    """The words of its path in which alone it differs from another URL, and from how many."""
    own = url.split("/")
    places = (_differing_places(own, other.split("/")) for other in others)
    return Counter(own[found[0]] for found in places if len(found) == 1 and _A_NAME.fullmatch(own[found[0]]))


def _differing_places(own: list[str], other: list[str]) -> list[int]:
    return [place for place in range(len(own)) if own[place] != other[place]] if len(own) == len(other) else []


def _in_path(endpoint: Endpoint) -> Iterator[FixedArgument]:
    yield from map(FixedArgument, endpoint.layout.fixed_in_path)
    segments = ["", *map(unquote, endpoint.address.path.rstrip("/").split("/"))]
    for place, (before, segment) in enumerate(pairwise(segments), 2):
        shape = _SUBJECT if place == len(segments) else _SUBJECT_ANYWHERE
        if shape.fullmatch(segment) and not _NOT_A_SUBJECT.fullmatch(segment) and not _MOUNT_POINT.fullmatch(before):
            yield FixedArgument(segment)


def _in_query(endpoint: Endpoint) -> Iterator[FixedArgument]:
    for key, value in endpoint.preset_query.items():
        if not _SETTING.fullmatch(key) and value.lower() not in _SWITCHES:
            yield FixedArgument(value, key)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
