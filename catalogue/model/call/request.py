"""The request that an input makes: where each key goes, and how a body is encoded. Plans and the buyer share it."""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl, unquote_plus, urlencode

from pydantic import Field

from catalogue.base.jsontext import Json, as_list, as_object, dump
from catalogue.base.wire import Reply
from catalogue.model.address import Address, concrete, split_address

BodyType = Literal["json", "form-data", "text"]

BODY_METHODS = frozenset({"POST", "PUT", "PATCH"})
# The input key that holds a body which is not an object, such as a text.
WHOLE_BODY = "body"

_SPELLINGS: dict[str, BodyType] = {
    "json": "json",
    "application/json": "json",
    "form-data": "form-data",
    "multipart-form-data": "form-data",
    "multipart/form-data": "form-data",
    "text": "text",
    "text/plain": "text",
}
_STORED_KEYS = ("bodyType", "inQuery", "files", "isWholeBody", "fixedInPath")


_DATA_URL = re.compile(r"data:([\w.+-]{1,60}/[\w.+-]{1,100})?;base64,([A-Za-z0-9+/]*={0,2})", re.ASCII)
_UNSAFE_IN_A_NAME = re.compile(r'["\\\x00-\x1f\x7f]')


class InputLayout(NamedTuple):
    """What a merchant declared of its request, beyond the schema.

    `in_query` names the keys that a route with a body takes in its query, and `files` the form fields that are files.
    `fixed_in_path` has the segments of the listed URL that the merchant says are values of its parameters.
    """

    body_type: BodyType = "json"
    in_query: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    is_whole_body: bool = False
    fixed_in_path: tuple[str, ...] = ()

    @classmethod
    def of(cls, stored: Json | None) -> "InputLayout":
        stated = stored or {}
        return cls(
            body_type=stated.get("bodyType", "json"),
            in_query=tuple(stated.get("inQuery", ())),
            files=tuple(stated.get("files", ())),
            is_whole_body=stated.get("isWholeBody", False),
            fixed_in_path=tuple(stated.get("fixedInPath", ())),
        )

    @property
    def stored(self) -> Json | None:
        """Only what differs from the usual layout."""
        parts = zip(_STORED_KEYS, self, USUAL_LAYOUT, strict=True)
        unusual = {key: value for key, value, usual in parts if value != usual}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in unusual.items()} or None


USUAL_LAYOUT = InputLayout()


def body_type_of(stated: Any) -> BodyType | None:
    """The body type that a `bodyType` or a media type names, if it is one that we can send."""
    return _SPELLINGS.get(stated.lower()) if isinstance(stated, str) else None


class Encoded(NamedTuple):
    """A body as it is sent."""

    content_type: str
    content: bytes


def parameter_text(value: Any) -> str:
    return value if isinstance(value, str) else dump(value)


def form_of(members: Json, files: Collection[str]) -> Json:
    """A form's fields. Each is a text, a file, or a list of those for a field that repeats."""
    form: Json = {}
    for name, value in members.items():
        field_of = _file_of if name in files else parameter_text
        if value is not None:
            form[name] = list(map(field_of, value)) if isinstance(value, list) else field_of(value)
    return form


def broken_files(members: Json, files: Collection[str]) -> list[str]:
    """The file inputs that begin as a base64 `data:` URL and are not one, and so would be sent as their own text."""
    given = ((name, parameter_text(value)) for name, value in fields_of(members) if name in files)
    return [name for name, text in given if _DATA_URL.match(text) and not _data_url(text)]


def fields_of(form: Json) -> Iterator[tuple[str, str | Json]]:
    for name, value in form.items():
        yield from ((name, field) for field in (value if isinstance(value, list) else [value]))


def encode_body(body_type: BodyType, body: Any) -> Encoded:
    """`body` is a request's: any JSON value, a text, or what `form_of` made."""
    if body_type == "form-data":
        return _multipart(body)
    if body_type == "text":
        return Encoded("text/plain; charset=utf-8", _utf8(body))
    return Encoded("application/json", dump(body).encode())


def _file_of(value: Any) -> Json:
    """The value is the file's content, as a base64 `data:` URL or as plain text. It is never a path to read."""
    text = parameter_text(value)
    if found := _data_url(text):
        media_type, content = found[1] or "application/octet-stream", found[2]
    else:
        media_type, content = "text/plain", base64.b64encode(_utf8(text)).decode()
    ending = mimetypes.guess_extension(media_type) or ""
    return {"filename": f"file{ending}", "contentType": media_type, "base64": content}


def _data_url(text: str) -> re.Match[str] | None:
    found = _DATA_URL.fullmatch(text)
    return found if found and len(found[2]) % 4 == 0 else None


def _multipart(form: Json) -> Encoded:
    """The boundary is a hash of the parts, so no part can hold it, and one input always makes the same bytes."""
    parts = [_part(name, field) for name, field in fields_of(form)]
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:40]
    line = f"--{boundary}".encode()
    content = b"".join(line + b"\r\n" + part + b"\r\n" for part in parts) + line + b"--\r\n"
    return Encoded(f"multipart/form-data; boundary={boundary}", content)


def _part(name: str, field: str | Json) -> bytes:
    escaped = _UNSAFE_IN_A_NAME.sub(lambda found: f"%{ord(found[0]):02X}", name)
    head = f'Content-Disposition: form-data; name="{escaped}"'
    if isinstance(field, str):
        return _utf8(f"{head}\r\n\r\n{field}")
    head += f'; filename="{field["filename"]}"\r\nContent-Type: {field["contentType"]}\r\n\r\n'
    return _utf8(head) + base64.b64decode(field["base64"])


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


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
        if not self.quoted or not self.has_body:
            return address
        sampled = self.quoted.get("query", {})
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
