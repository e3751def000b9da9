"""The request that an input makes. The plan, the curl line and the buyer all take it from here."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote_plus, urlencode

from pydantic import Field

from catalogue.base.jsontext import Json, as_list, as_object, dump
from catalogue.base.wire import Reply
from catalogue.model.address import Address, concrete, split_address
from catalogue.model.bodies import form_of, parameter_text
from catalogue.model.layout import BODY_METHODS, USUAL_LAYOUT, WHOLE_BODY, BodyType, InputLayout


class Request(Reply):
    """The HTTP request that calls a capability with one input."""

    method: str
    url: str = Field(description="With the path and query filled from the input. A missing parameter stays `:name`.")
    body_type: BodyType | None = Field(description="`form-data` is multipart. Null for a request with no body.")
    body: Any = Field(description="In a form, a file is an object of `filename`, `contentType` and `base64`.")
    missing: list[str] = Field(description="The required inputs that were not given.")


class Endpoint(NamedTuple):
    """All that decides the request for an input. `quoted` is the public part of the sample that got the price."""

    method: str
    url: str
    layout: InputLayout = USUAL_LAYOUT
    schema: Json | None = None
    quoted: Json | None = None
    mcp_tool: str = ""

    @property
    def has_body(self) -> bool:
        return self.method in BODY_METHODS

    @property
    def address(self) -> Address:
        """A route with a body keeps the part of its sample's query that the merchant does not declare as input."""
        address = split_address(self.url)
        sampled = (self.quoted or {}).get("query", {}) if self.has_body else {}
        kept = {name: value for name, value in sampled.items() if name not in self.layout.in_query}
        return concrete(address, {"query": kept})

    @property
    def preset_query(self) -> dict[str, str]:
        return dict(parse_qsl(self.address.query, keep_blank_values=True))

    def query_in(self, given: Json) -> Json:
        """The members of an input that go in the query."""
        if self.mcp_tool:
            return {}
        stated = {name: value for name, value in given.items() if value is not None}
        if not self.has_body:
            return stated
        declared = as_object((self.schema or {}).get("properties"))
        names = {*self.layout.in_query, *(name for name in self.preset_query if name not in declared)}
        return {name: value for name, value in stated.items() if name in names}


def build_request(endpoint: Endpoint, given: Json | None) -> Request:
    """Input fills the verified route. It cannot change the host, or any part of the path that is not a parameter."""
    given, address = given or {}, endpoint.address
    path = {name: parameter_text(given[name]) for name in address.parameters if _is_segment(given.get(name))}
    rest = {name: value for name, value in given.items() if name not in address.parameters}
    query = endpoint.query_in(rest)
    in_body = {name: value for name, value in rest.items() if name not in query}
    return Request(
        method=endpoint.method,
        url=concrete(_with_query(address, query), {"path": path}).url,
        body_type=endpoint.layout.body_type if endpoint.has_body else None,
        body=_body(endpoint, in_body) if endpoint.has_body else None,
        missing=_missing(endpoint, path, given),
    )


def flat_input(sample: Mapping[str, Any], layout: InputLayout) -> Json:
    """A path, query and body as the one flat input that would make them."""
    body = sample.get("body")
    members = {WHOLE_BODY: body} if layout.is_whole_body and body else as_object(body)
    return as_object(sample.get("query")) | members | as_object(sample.get("path"))


def _is_segment(value: Any) -> bool:
    if not isinstance(value, str | int | float):
        return False
    text = parameter_text(value)
    return bool(text.strip(".")) and text.isprintable() and not {"/", "\\"} & set(text)


def _with_query(address: Address, query: Json) -> Address:
    values = {name: value if isinstance(value, list) else [value] for name, value in query.items()}
    texts = {name: list(map(parameter_text, several)) for name, several in values.items()}
    added = urlencode(texts, doseq=True, errors="replace")
    kept = [pair for pair in address.query.split("&") if unquote_plus(pair.partition("=")[0]) not in values]
    return address._replace(query="&".join(filter(None, [*kept, added])))


def _body(endpoint: Endpoint, members: Json) -> Any:
    layout = endpoint.layout
    if endpoint.mcp_tool:
        call = {"name": endpoint.mcp_tool, "arguments": members}
        return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    if layout.body_type == "form-data":
        return form_of(members, layout.files)
    if layout.body_type == "text":
        text = members.get(WHOLE_BODY, "")
        return text if isinstance(text, str) else dump(text)
    return members.get(WHOLE_BODY, {}) if layout.is_whole_body else members


def _missing(endpoint: Endpoint, path: dict[str, str], given: Json) -> list[str]:
    required = [name for name in as_list((endpoint.schema or {}).get("required")) if isinstance(name, str)]
    if endpoint.layout.is_whole_body:
        required.append(WHOLE_BODY)
    preset = endpoint.preset_query
    unfilled = [name for name in endpoint.address.parameters if name not in path]
    absent = [name for name in required if name not in given and name not in preset]
    return list(dict.fromkeys(unfilled + absent))
