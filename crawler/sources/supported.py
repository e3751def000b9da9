"""Reading a facilitator's `/supported`: the schemes and networks that it settles."""

from catalogue.base.jsontext import as_list, as_object, dig
from catalogue.model.address import Address
from catalogue.model.payment.money import canonical_network, is_network_id
from crawler.net.messages import FetchRequest, Send
from crawler.sources.documents import document_in
from crawler.sources.reading import SourceFailed

_KINDS_KEPT = 500
_SCHEME_CHARS = 64


def supported_address(facilitator: Address) -> Address:
    return facilitator._replace(path=facilitator.path.rstrip("/") + "/supported")


async def read_supported(address: Address, send: Send) -> list[tuple[str, str]] | None:
    """Its x402 v2 kinds as a scheme and a network each, or None if it gave no document."""
    try:
        document = document_in(await send(FetchRequest("GET", address.url)))
    except SourceFailed:
        return None
    kinds = set()
    for kind in map(as_object, as_list(dig(document, "kinds"))[:_KINDS_KEPT]):
        scheme, network = kind.get("scheme"), kind.get("network")
        if kind.get("x402Version") == 2 and isinstance(scheme, str) and is_network_id(str(network)):
            kinds.add((scheme[:_SCHEME_CHARS], canonical_network(str(network))))
    return sorted(kinds)
