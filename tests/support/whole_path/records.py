"""One route's 402 answer and its item in a listing: damaged at random, or of a size that is close to a limit."""

import base64

from catalogue.base import limits
from tests.support.hosts import reply
from tests.support.offers import SOLANA, SOLANA_USDC, bazaar, challenge, fields, option
from tests.support.whole_path.awkward import TEXTS, damaged, written

_ON_SOLANA = {"network": SOLANA, "asset": SOLANA_USDC, "payTo": SOLANA_USDC, "extra": {"feePayer": SOLANA_USDC}}


def offer(*options, takes=None, example=None, slot="queryParams", **resource):
    takes = takes or fields("city", city={"type": "string", "enum": ["Oslo"]}, days={"type": "integer", "minimum": 1})
    extensions = bazaar(takes, fields(sky="string"), slot, example or {"city": "Oslo", "days": 2})
    extensions["bazaar"]["info"]["output"] = {"type": "json", "example": {"sky": "clear"}}
    document = challenge(*options or (option(), option(**_ON_SOLANA)), extensions=extensions)
    stated = {"url": "/", "serviceName": "Skies", "tags": ["weather"], "mimeType": "application/json"}
    document["resource"] |= stated | resource
    return document


def answer(document, body=b"{}", **headers):
    return reply(402, body, payment_required=base64.b64encode(written(document)).decode(), **headers)


def item(url, document):
    return document | {"resource": url, "description": "Listed weather", "metadata": {"input": {"query": {"q": "a"}}}}


def padded(make, size):
    """`make` is given as much filler as brings its JSON to `size` bytes."""
    return make("x" * (size - len(written(make("")))))


def _nested(depth):
    return {"a": _nested(depth - 1)} if depth else 1


def _with_patterns(count):
    return fields(**{f"p{number}": {"pattern": f"^a{number}$"} for number in range(count)})


# For each limit, a document that has `size` of what it limits.
DOCUMENTS = {
    "JSON_DEPTH": lambda size: offer(example=_nested(size - 5)),
    "OPTIONS": lambda size: offer(*(option(str(1 + number)) for number in range(size))),
    "OPTION_BYTES": lambda size: offer(padded(lambda filler: option(note=filler), size)),
    "SCHEMA_BYTES": lambda size: offer(takes=padded(lambda filler: fields(a={"const": filler}), size)),
    "SCHEMA_NODES": lambda size: offer(takes=fields(a={"allOf": [{}] * (size - 2)})),
    "SCHEMA_PATTERNS": lambda size: offer(takes=_with_patterns(size)),
    "EXAMPLE_BYTES": lambda size: offer(example=padded(lambda filler: {"city": filler}, size)),
    "DESCRIPTION_CHARS": lambda size: offer(description="Weather ".ljust(size, "é")),
    "NAME_CHARS": lambda size: offer(serviceName="👩" * size, tags=["t" * size]),
    "TAGS": lambda size: offer(tags=[f"tag{number}" for number in range(size)]),
}


def _header_bytes(host, path, size):
    used = len("Content-Length2payment-requiredpad") + len(base64.b64encode(written(offer())))
    return host.on(path, answer(offer(), pad="x" * (size - used)))


def _header_count(host, path, size):
    return host.on(path, answer(offer(), **{f"h{number}": 1 for number in range(size - 2)}))


def _answer_body_bytes(host, path, size):
    return host.on(path, reply(402, written(padded(lambda filler: offer() | {"error": filler}, size))))


def _url_chars(host, path, size):
    return host.on(f"{path}/".ljust(size - len(host.url()), "x"), answer(offer()))


def _redirect_hops(host, path, size):
    url = host.on(path, answer(offer()))
    for hop in range(size):
        url = host.on(f"{path}/{hop}", reply(307, location=url))
    return url


# For each limit, how to make a route of that size. Each gives the URL to list.
ROUTES = {
    "HEADER_BYTES": _header_bytes,
    "HEADER_COUNT": _header_count,
    "ANSWER_BODY_BYTES": _answer_body_bytes,
    "URL_CHARS": _url_chars,
    "REDIRECT_HOPS": _redirect_hops,
}


def near_limit(host, path, name, beyond):
    """Sets the route up, and gives its item."""
    size = getattr(limits, name) + beyond
    if name in ROUTES:
        return {"resource": ROUTES[name](host, path, size)}
    document = DOCUMENTS[name](size)
    return item(host.on(path, answer(document)), document)


def at_random(rng, host, path):
    """Sets up a route, and all below it, and gives its item. The answer, the item or the URL is damaged."""
    document = offer(slot=rng.choice(["queryParams", "body"]))
    if rng.random() < 0.15:
        name = rng.choice(list(DOCUMENTS))
        document = DOCUMENTS[name](getattr(limits, name) + rng.randint(-3, 1))
    url, odd_url = host.url(f"{path}/a"), host.url(f"{path}/{rng.choice(['', 'a?q=', ':id/'])}{rng.choice(TEXTS)}")
    how = rng.random()
    if how < 0.08:
        location = odd_url.encode(errors="surrogatepass").decode("latin-1").replace("\r\n", "")
        served = reply(rng.choice([301, 308]), location=location)
    elif how < 0.16:
        served = reply(rng.choice([400, 402, 422, 500]), written(damaged(rng, document)))
    else:
        served = answer(damaged(rng, document) if how < 0.8 else document)
    host.on(f"{path}/*", answer(document))
    host.on(f"{path}/a", served)
    listed = item(odd_url if rng.random() < 0.15 else url, document) | {"method": rng.choice(["GET", "POST", None])}
    return damaged(rng, listed) if rng.random() < 0.6 else listed
