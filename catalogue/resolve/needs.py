"""Reading a need: mending its spelling, and telling when it is a name (a tool id, URL, host or provider) and no job."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from catalogue.base.english import FUNCTION_WORDS
from catalogue.gates import facets
from catalogue.gates.rules import Listed
from catalogue.model.address import Address, UrlError, parse_address
from catalogue.search.arrays import Mask
from catalogue.search.embedding import Embedder
from catalogue.snapshot.snapshot import Snapshot, spoken_names

_TOOL_ID = re.compile(r"\S+:[a-z0-9-]+:[0-9a-f]{4,}")
_METHOD = re.compile(r"^(?:get|post|put|patch|delete) +(?=https?://)")
_ADDRESS = re.compile(r"https?://\S+|[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:/\S*)?")

_WORD = re.compile(r"\b[A-Za-z]{4,}\b")
_MOST_WORDS_LOOKED_UP = 20
# A name this short, such as Linz, is too often one slip away from a word.
_LONGEST_SHORT_NAME = 6

# A sum of ten dollars or more is more often part of the job, as in "flights under $300".
_SMALL_SUM = (
    r"\$(?:\d?\.\d+|\d(?![\w,]))|(?:\d?\.\d+|\d|a|one) ?(?:usdc?|dollars?)\b"
    r"|(?:[\d.]+|a|one|two|five|ten|half a) ?(?:cents?\b|penny|\u00a2)"
)
_PRICE_LIMIT = re.compile(
    rf"\b(?:under|below|less than|cheaper than|no more than|at most|up to|max(?:imum)?) (?:{_SMALL_SUM})", re.IGNORECASE
)


class NamedRows(NamedTuple):
    """The live rows that a need names.

    A tool id, URL or host `is_address`, and can mean nothing else. A provider's name may also be an ordinary word.
    A name `is_exact` when it is the tool id or URL of one capability.
    """

    rows: Mask
    is_address: bool
    is_exact: bool = False


def named_by(need: str, snapshot: Snapshot) -> NamedRows | None:
    """None unless the whole need is a name. Within a sentence, a host is as likely to be an argument."""
    name = _METHOD.sub("", need.strip().lower())
    tools = _rows(snapshot, facets.tool_names, name)
    if _TOOL_ID.fullmatch(name) or tools.any():
        return _exactly(tools)
    if _ADDRESS.fullmatch(name) and (address := _address(name)):
        return _at(address, snapshot)
    providers = _rows(snapshot, spoken_names, name)
    return NamedRows(providers, is_address=False) if providers.any() else None


def _address(name: str) -> Address | None:
    try:
        return parse_address(name if "://" in name else f"https://{name}")
    except UrlError:
        return None


def _at(address: Address, snapshot: Snapshot) -> NamedRows:
    """What is at that URL, under either scheme, or else at its bare path, or else all that is on its host."""
    bare = address._replace(path=address.path.rstrip("/"), query="")
    for place in (address, bare) if bare.path else ():
        rest = place.url.lower().partition(":")[2]
        if (at_url := _rows(snapshot, facets.resource_names, f"https:{rest}", f"http:{rest}")).any():
            return _exactly(at_url)
    return NamedRows(_rows(snapshot, facets.provider_names, address.host), is_address=True)


def _exactly(rows: Mask) -> NamedRows:
    return NamedRows(rows, is_address=True, is_exact=bool(np.count_nonzero(rows) == 1))


def _rows(snapshot: Snapshot, facet: facets.Names, *names: str) -> Mask:
    return snapshot.facets[facet].where(Listed(frozenset(names), (), allow=True)) & snapshot.live.values


def price_notices(need: str) -> list[str]:
    """Words move no gate, so a need that seems to limit the price is told so."""
    limit = _PRICE_LIMIT.search(need)
    return [f'The words "{limit[0]}" do not limit the price. For that, set the most to pay (maxCost).'] if limit else []


def _forms(word: str) -> set[str]:
    """The word, and what it may be a form of."""
    return {word, *(word.removesuffix(ending) for ending in ("ing", "ed", "s") if len(word) - len(ending) > 3)}


def respelt(need: str, snapshot: Snapshot, among: Mask, embedder: Embedder) -> tuple[str, list[str]]:
    """The need as it was probably meant, and a notice for each word that changed. Only `among` rows lend words."""
    model = embedder.sentences
    meant: dict[str, str] = {}

    def respell(match: re.Match[str]) -> str:
        word = match[0].lower()
        is_known = word in FUNCTION_WORDS or (model is not None and any(map(model.vocabulary.knows, _forms(word))))
        is_short_name = match.start() > 0 and match[0].istitle() and len(word) <= _LONGEST_SHORT_NAME
        if not is_known and not is_short_name and len(meant) < _MOST_WORDS_LOOKED_UP:
            meant[word] = snapshot.index.lexicon.respelt(word, among)
        if meant.get(word, word) == word:
            return match[0]
        return meant[word]

    whole_characters = unicodedata.normalize("NFKC", need.encode(errors="replace").decode())
    text = _WORD.sub(respell, whole_characters)
    return text, [f'Read "{typed}" as "{mended}".' for typed, mended in meant.items() if typed != mended]
