"""A target's verdict, as `check`, `why`, `export` and the API all give it."""

from datetime import datetime
from pathlib import PurePath
from typing import Any, NamedTuple

from pydantic import Field

from catalogue.base.jsontext import Json, as_object
from catalogue.base.wire import Reply
from catalogue.model.health import Health
from catalogue.model.layout import InputLayout
from catalogue.model.reasons import Reason, State, WarningCode
from catalogue.model.request import Endpoint, flat_input
from catalogue.model.targets import Labels, StoredWarning, side_effects_of
from catalogue.model.terms import SchemaSource, SideEffects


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
    reason: Reason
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

    @property
    def side_effects(self) -> SideEffects:
        return side_effects_of(self.labels, self.verdict.method)


def public_source(source: str) -> str:
    """A listing's query may hold the operator's key, and a path says how their machine is laid out."""
    return source.partition("?")[0] if "://" in source else PurePath(source).name


def shown_warnings(notes: list[StoredWarning]) -> list[ShownWarning]:
    return [ShownWarning.model_validate({**note, "fix": WarningCode(note["code"]).fix}) for note in notes]


def quoted_input(worked: Json | None) -> Json | None:
    """A seed's headers are the operator's own, so they are not shown with it."""
    return {part: value for part, value in (worked or {}).items() if part != "headers"} or None
