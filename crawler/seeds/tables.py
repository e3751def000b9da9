"""The tables of a .toml seed file."""

import re
import unicodedata
from typing import Annotated, Any, Self, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, PlainValidator, model_validator

from catalogue.base.jsontext import dump
from catalogue.model.address import Address, UrlError, parse_address, tool_id
from catalogue.model.payment.terms import SideEffects
from catalogue.model.target.targets import Labels, StoredWarning
from crawler.admission.declared_schemas import usable_schema
from crawler.sources.listing_items import METHODS

SAFE_HEADERS = (
    "accept",
    "accept-language",
    "api-version",
    "content-type",
    "idempotency-key",
    "x-api-version",
    "x-request-id",
)


def address_of(text: Any) -> Address:
    if not isinstance(text, str):
        raise ValueError("must be a URL in quotes")
    try:
        return parse_address(text)
    except UrlError as error:
        raise ValueError(f"the URL {error}") from None


def method_of(text: str) -> str:
    if (method := text.strip().upper()) not in METHODS:
        raise ValueError(f"{text[:40]!r} is not a method that we probe with; use one of {', '.join(METHODS)}")
    return method


def _headers(stated: dict[str, str]) -> dict[str, str]:
    headers = {name.strip().lower(): value.strip() for name, value in stated.items()}
    for name, value in headers.items():
        if name not in SAFE_HEADERS:
            raise ValueError(f"a probe carries no credential, cookie or payment; use only {', '.join(SAFE_HEADERS)}")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the value of {name} must be printable ASCII")
    return headers


def _label(text: str) -> str:
    if not text.strip() or not text.isprintable() or len(text) > 128 or "*" in text:
        raise ValueError("must be 1 to 128 printable characters, with no *")
    return unicodedata.normalize("NFKC", text).strip().lower()


def _tool_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,127}", text.strip(), re.ASCII):
        raise ValueError("must be letters, digits, dots, hyphens and underscores, such as weather.forecast")
    return text.strip()


def _sendable(body: JsonValue) -> JsonValue:
    dump(body)
    return body


def _usable_schema(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    warnings: list[StoredWarning] = []
    usable_schema(schema, {}, "input", warnings)
    if warnings or not isinstance(schema.get("properties"), dict):
        raise ValueError(warnings[0]["message"] if warnings else "must be a JSON Schema that has `properties`")
    return schema


def _side_effects(text: Any) -> Any:
    if (folded := str(text).strip().lower()) not in ("none", "read", "write"):
        raise ValueError('must be "none", "read" or "write"')
    return folded


Url = Annotated[Address, PlainValidator(address_of)]
Label = Annotated[str, AfterValidator(_label)]


class _Table(BaseModel):
    """The base of every table: it takes no unknown key, and converts no value."""

    model_config = ConfigDict(extra="forbid", strict=True)


class ListingTable(_Table):
    """A `[[listing]]`: a Bazaar listing, at a URL or saved in a file."""

    url: Url | None = None
    file: str | None = None
    internal: bool = False

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if (self.url is None) == (self.file is None):
            raise ValueError("needs either url or file")
        if self.internal and self.file is not None:
            raise ValueError("a file has no address to be internal; name each private route in a [[resource]]")
        return self


class OriginTable(_Table):
    """An `[[origin]]`: a site whose manifests are read."""

    url: Url
    category: Label | None = None
    internal: bool = False

    @model_validator(mode="after")
    def _is_bare(self) -> Self:
        if self.url.path != "/" or self.url.query:
            raise ValueError(f"url must be a bare origin such as {self.url.origin}; for one route use [[resource]]")
        return self


class _Labelling(_Table):
    """The base of the tables that give labels."""

    first_party: bool | None = None
    provider: Label | None = None
    category: Label | None = None
    side_effects: Annotated[SideEffects, PlainValidator(_side_effects)] | None = None
    evidence: list[Label] | None = None
    facilitator: Label | None = None

    @property
    def labels(self) -> Labels:
        return cast(Labels, self.model_dump(include=set(Labels.__annotations__), exclude_none=True))


RULE_LABELS = tuple(_Labelling.model_fields)


class ResourceTable(_Labelling):
    """A `[[resource]]`: one route, with sample input and the operator's labels."""

    url: Url
    method: Annotated[str, AfterValidator(method_of)] | None = None
    mcp_tool: Annotated[str, Field(pattern=r"^[!-~]{1,128}$")] | None = None
    path: dict[str, JsonValue] = Field(default_factory=dict)
    query: dict[str, JsonValue] = Field(default_factory=dict)
    body: Annotated[JsonValue, AfterValidator(_sendable)] = None
    input_schema: Annotated[dict[str, JsonValue], AfterValidator(_usable_schema)] | None = None
    headers: Annotated[dict[str, str], AfterValidator(_headers)] = Field(default_factory=dict)
    id: Annotated[str, AfterValidator(_tool_id)] | None = None
    internal: Annotated[bool | None, AfterValidator(lambda stated: stated or None)] = None

    @model_validator(mode="after")
    def _fits_its_route(self) -> Self:
        if self.body is not None and self.method in ("GET", "DELETE"):
            raise ValueError(f'a {self.method} has no body; use query, or set method = "POST"')
        if self.mcp_tool and (self.method not in (None, "POST") or not isinstance(self.body, dict | None)):
            raise ValueError("an MCP tool is called by POST, with a table of its arguments as body")
        if unknown := [name for name in self.path if name not in self.url.parameters]:
            raise ValueError(f"path names {unknown[0]!r}, but the URL has no such :parameter")
        return self


class _RuleTable(_Table):
    """The base of the tables that are about a host or a URL."""

    host: str | None = None
    url: Url | None = None

    @property
    def address(self) -> Address:
        return self.url or address_of(f"https://{(self.host or '').strip().removeprefix('*.')}")

    @property
    def subject(self) -> str:
        """As a rule names it. A bare origin stands for its whole host."""
        place = self.address.url.removeprefix(self.address.origin)
        return self.address.host + (place if place != "/" else "")

    def require_one_subject(self) -> None:
        if (self.url is None) == (self.host is None):
            raise ValueError("needs either host or url")
        if re.search("[/?]", self.host or "") or not self.subject:
            raise ValueError("host must be a bare name such as spam.example; for one route use url")


class AllowTable(_RuleTable):
    """An `[[allow]]`: a host or a path that may be listed. Once there is one, nothing else may."""

    reason: str = ""

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        self.require_one_subject()
        return self


class BlockTable(AllowTable):
    """A `[[block]]`: a host or a path that is never probed, under any query."""

    @property
    def subject(self) -> str:
        return block_subject(self.address)


def block_subject(address: Address) -> str:
    return address.host + (address.path if address.path != "/" else "")


class LabelTable(_RuleTable, _Labelling):
    """A `[[label]]`: labels for a host or a path, or a CSV file of them."""

    method: Annotated[str, AfterValidator(method_of)] | None = None
    file: str | None = None
    tool_id: str | None = None

    @property
    def subject(self) -> str:
        """With its own tool id, a URL is that target alone. With a method, a bare origin is the route at its root."""
        if self.url and self.method and self.tool_id == tool_id(self.method, self.url):
            return self.url.url
        is_root_route = self.method is not None and self.url is not None and self.url.url == f"{self.url.origin}/"
        return super().subject + ("/" if is_root_route else "")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.file is not None:
            if self.model_fields_set != {"file"}:
                raise ValueError("file takes no other key; put the rest in a [[label]] of its own")
        else:
            self.require_one_subject()
            if not self.labels:
                raise ValueError(f"gives no label; set any of {', '.join(RULE_LABELS)}")
        return self


class SeedFile(_Table):
    """A whole .toml seed file."""

    listing: list[ListingTable] = Field(default_factory=list)
    origin: list[OriginTable] = Field(default_factory=list)
    resource: list[ResourceTable] = Field(default_factory=list)
    block: list[BlockTable] = Field(default_factory=list)
    allow: list[AllowTable] = Field(default_factory=list)
    label: list[LabelTable] = Field(default_factory=list)
