"""A target's verdict, as every surface gives it, and what of it may be published when a seed's secrets were sent."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import PurePath
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from pydantic import Field

from catalogue.base.jsontext import Json, as_object, load
from catalogue.base.redaction import without_queries
from catalogue.base.wire import Reply
from catalogue.model.call.request import Endpoint, InputLayout, flat_input
from catalogue.model.health import Health
from catalogue.model.payment.terms import SchemaSource, SideEffects
from catalogue.model.target.reasons import ProbeReason, State, WarningCode
from catalogue.model.target.targets import Labels, StoredWarning, Trust

SUBMITTED = "submission"
_PRIVATE_PARTS = frozenset({"query", "body", "headers"})


class Provenance(NamedTuple):
    """Where a stored target's samples came from, which decides how much of its probes is public.

    A redirect or a template hands its samples on with no note of their author, so those count as a seed's.
    """

    trust: int
    source: str
    hops: int
    hints_json: str

    def url(self, stored: str) -> str:
        """A redirect may have copied the sample's query into its successor's URL."""
        if "?" not in stored or not self.is_inherited:
            return stored
        return without_sample(stored, self._sample())

    def quoted(self, worked: Json | None) -> Json | None:
        """The public part of the input that got a price."""
        if worked and (self.is_inherited or self._has_private_sample):
            worked = {part: value for part, value in worked.items() if part not in _PRIVATE_PARTS}
        return quoted_input(worked)

    def path_example(self) -> Json:
        """The values that a listing or the origin gave for the path's parameters. A seed's are no example."""
        path: Json = {} if self.trust == Trust.SEED or self.is_inherited else self._sample().get("path", {})
        return path

    def detail(self, stored_url: str, detail: Json) -> Json:
        """The account of the latest probe. An answer may echo a private request, so its excerpt goes too."""
        steps = detail.get("steps", [])
        was_unseeded = self.trust == Trust.UNCLAIMED and self.source != SUBMITTED
        are_declared = all(self._is_declared(stored_url, step) for step in steps)
        if are_declared and not was_unseeded and not self._has_private_sample:
            return detail
        return _bare(detail) | {"steps": [_bare(step) for step in steps]}

    @property
    def is_inherited(self) -> bool:
        is_from_manifest = not self.hops and self.source.partition("://")[2].partition("/")[1:] == ("/", "")
        return self.trust == Trust.ORIGIN and not is_from_manifest

    @property
    def _has_private_sample(self) -> bool:
        may_be_a_seeds = self.trust == Trust.SEED or self.is_inherited
        return may_be_a_seeds and not _PRIVATE_PARTS.isdisjoint(self._sample())

    def _sample(self, kind: str = "sample") -> Json:
        sample: Json = load(self.hints_json).get(kind, {})
        return sample

    def _is_declared(self, stored_url: str, step: Json) -> bool:
        """Whether today's samples account for a request. One that they do not may be from a seed that has gone."""
        samples = self._sample(), self._sample("built_sample")
        declared = _pairs(stored_url).union(*(sample.get("query", {}).items() for sample in samples))
        bodies: list[Any] = [None, {}, *(sample.get("body") for sample in samples)]
        return _pairs(step["url"]) <= declared and step.get("body") in bodies


def without_sample(url: str, sample: Mapping[str, Any]) -> str:
    """The URL less each part of its query that the sample supplied."""
    place, _, query = url.partition("?")
    supplied = sample.get("query", {}).items()
    kept = "&".join(pair for pair in query.split("&") if not supplied & parse_qsl(pair))
    return f"{place}?{kept}" if kept else place


def _pairs(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(url.partition("?")[2]))


def _bare(told: Json) -> Json:
    kept = {key: value for key, value in told.items() if key not in ("body", "excerpt")}
    return {key: without_queries(value) if isinstance(value, str) else value for key, value in kept.items()}


class Exchange(Reply):
    """One request that we sent, and what came back."""

    method: str
    url: str
    body: Any = None
    status: int | None = None
    error: str | None = None
    excerpt: str | None = None


class ShownWarning(Reply):
    """A warning as a merchant reads it, with its fix."""

    code: WarningCode
    message: str
    field: str | None = None
    fix: str


class Verdict(Reply):
    """Whether a target is listed and why, with the requests that showed it and its latest terms."""

    url: str
    method: str
    state: State
    reason: ProbeReason
    message: str | None = None
    field: str | None = None
    fix: str | None = None
    warnings: list[ShownWarning] = Field(default_factory=list)
    steps: list[Exchange] = Field(default_factory=list)
    moved_to: str | None = None
    tool_id: str
    mcp_tool: str | None = None
    provider: str
    source: str | None = None
    name: str = ""
    description: str = ""
    tags: list[str] = Field(default_factory=list)
    accepts: list[Json] = Field(default_factory=list, description="The sound options of the latest valid answer.")
    observed_inputs: list[str] | None = Field(None, description="With no schema, the names that delivered calls sent.")
    asked_inputs: list[str] | None = Field(None, description="With no schema, the names that its refusals asked for.")
    input_schema: Json | None = None
    output_schema: Json | None = None
    mime_type: str = ""
    input_example: Any = None
    output_example: Any = None
    input_layout: Json | None = Field(None, description="Where the input goes, if not all in a JSON body or a query.")
    schema_source: SchemaSource | None = Field(None, description="Where a schema came from that the 402 left blank.")
    extensions: list[str] = Field(default_factory=list, description="The extensions that the 402 declares.")
    named_provider: str | None = Field(None, description="The provider in `resource.url`, if that is another.")
    per_request: list[str] = Field(default_factory=list, description="The fields that differ in every answer.")
    needs_private_input: bool = Field(False, description="The 402 came to a seed's private header, query or body.")
    verified_url: str | None = Field(None, description="The URL, with any parameters filled, that gave that answer.")
    quoted_for: Json | None = Field(None, description="The input that the price was quoted for.")
    first_seen: datetime | None = None
    probed_at: datetime | None = None
    observed_at: datetime | None = Field(None, description="When the latest valid answer came.")
    next_probe_at: datetime | None = None

    @property
    def endpoint(self) -> Endpoint:
        layout = InputLayout.of(self.input_layout)
        return Endpoint(self.method, self.url, layout, self.input_schema, self.quoted_for, self.mcp_tool or "")

    @property
    def sample_input(self) -> Json:
        """The public input that got the price, or else the merchant's example, as a caller would give it."""
        quoted = flat_input(self.quoted_for or {}, InputLayout.of(self.input_layout))
        has_more_than_a_path = (self.quoted_for or {}).keys() - {"path"}
        return quoted if has_more_than_a_path else as_object(self.input_example) | quoted


class LabelledVerdict(NamedTuple):
    """A verdict with what the operator says of its target, and the target's health."""

    verdict: Verdict
    labels: Labels
    health: Health
    side_effects: SideEffects


def public_source(source: str) -> str:
    """A listing's query may hold the operator's key, and a path says how their machine is laid out."""
    return source.partition("?")[0] if "://" in source else PurePath(source).name


def shown_warnings(notes: list[StoredWarning]) -> list[ShownWarning]:
    return [ShownWarning.model_validate({**note, "fix": WarningCode(note["code"]).fix}) for note in notes]


def quoted_input(worked: Json | None) -> Json | None:
    """A seed's headers are the operator's own, so they are not shown with it."""
    return {part: value for part, value in (worked or {}).items() if part != "headers"} or None
