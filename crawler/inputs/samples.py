"""Input for probes: declared examples, and the request that a sample makes."""

import re
from typing import Any, cast

from catalogue.base import limits
from catalogue.base.jsontext import as_object, dump, nests_too_deeply
from catalogue.model.address import Address, concrete
from catalogue.model.call.request import BODY_METHODS, encode_body, form_of, parameter_text
from catalogue.model.target.targets import Hints, Sample
from crawler.net.messages import FetchRequest
from crawler.sanitise import clean_literal

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_PLACEHOLDER = re.compile(
    r'|:\w+|\{[^"]*\}|\[[^"]*\]|<.*>|\$\{?\w{2,}\}?(?<!\d)|\*|\.+|…|string|(%7B|%5B|%3A).*|YOUR[_-].*', re.I
)


def is_placeholder(value: Any) -> bool:
    """Such as `:id`, `{id}` or `<address>`. SDK servers echo these back as examples when a probe sends them."""
    return value is None or (isinstance(value, str) and _PLACEHOLDER.fullmatch(value.strip()) is not None)


def sample_of(path: Any = None, query: Any = None, body: Any = None) -> Sample:
    """The usable part of some declared examples, cleaned."""
    sample = Sample()
    if values := _parameters(path):
        sample["path"] = {name.replace("-", "_"): value for name, value in values.items()}
    if values := _parameters(query):
        sample["query"] = values
    if isinstance(body, dict):
        body = {name: value for name, value in body.items() if not is_placeholder(value)}
    if body and isinstance(body, dict | list | str) and not is_placeholder(body) and not nests_too_deeply(body):
        sample["body"] = body
    if len(dump(sample)) > limits.EXAMPLE_BYTES:
        return Sample()
    return cast(Sample, clean_literal(sample))


def _parameters(stated: Any) -> dict[str, str]:
    usable = {
        name: parameter_text(value)
        for name, value in as_object(stated).items()
        if not is_placeholder(value) and not isinstance(value, dict | list)
    }
    return {name: value for name, value in usable.items() if not _CONTROL.search(name + value)}


def request_for(method: str, address: Address, sample: Sample, hints: Hints | None = None) -> FetchRequest:
    """The body is encoded as the source declared, and otherwise as JSON."""
    url, headers = concrete(address, sample).url, sample.get("headers", {})
    if method not in BODY_METHODS:
        return FetchRequest(method, url, headers)
    hints = hints or Hints()
    body_type = hints.get("body_type", "json")
    body: Any = sample.get("body", {})
    if body_type == "form-data":
        body = form_of(as_object(body), hints.get("files", ()))
    elif body_type == "text":
        body = parameter_text(body or "")
    encoded = encode_body(body_type, body)
    return FetchRequest(method, url, {"content-type": encoded.content_type} | headers, encoded.content)
