"""An admitted target, in the form that gates and ranking read."""

import json
from dataclasses import dataclass, replace
from typing import NamedTuple

from catalogue.base.jsontext import Json, dump
from catalogue.model.call.fixed_arguments import fixed_arguments
from catalogue.model.call.inputs import NOTHING_LEARNED, LearnedInputs
from catalogue.model.call.request import USUAL_LAYOUT, Endpoint, InputLayout, Request, build_request
from catalogue.model.cautions import (
    Caution,
    CautionCode,
    Deliveries,
    EarlierOffer,
    age_caution,
    call_cautions,
    change_cautions,
    copy_caution,
    delivery_caution,
    failed_probe_caution,
    suspect_text_caution,
    upfront_caution,
    varying_payee_caution,
)
from catalogue.model.health import has_just_failed
from catalogue.model.payment.terms import (
    ANSWERS_TO_TELL,
    PAYEE,
    NetworkField,
    Option,
    SchemaSource,
    SideEffects,
    facilitated,
)


class Document(NamedTuple):
    """What is indexed for a capability: the models read `judged`, `words` are matched, and `text` tells copies.

    `credit`, from 0 to 1, says how far the text is to be believed, and scales its score. `acts` is whether a
    GET's text says that it sends, buys, stores or the like.
    """

    text: str = ""
    words: str = ""
    credit: float = 1
    judged: str = ""
    acts: bool = False


# A text with less credit than this has been marked down noticeably.
FULL_CREDIT = 0.9
_NO_TEXT = Document()
_NO_FAILURES = Deliveries()


@dataclass(frozen=True, slots=True)
class Capability:
    """An admitted target: one paid API with its terms, the operator's labels and its recent health.

    `provider` is the operator's label, or else `domain`. Only what a plan shows has its `_json` fields parsed.
    `worked_json` is the whole input that got a price, for the merchant alone, and `quoted_json` its public part.
    `copied_provider` is another listed provider that its `resource.url` names. An `internal` one may be reached at a
    private address.

    `per_request` names the fields that are per-request on any network, and `per_request_on` those of one network.
    `valid_answers` counts its first answers. It is 3 as soon as they have shown which fields are per-request.
    """

    target_id: int
    tool_id: str
    method: str
    url: str
    host: str
    domain: str
    provider: str
    options: tuple[Option, ...]
    accepts_json: str
    observed_at: int
    mcp_tool: str = ""
    name: str = ""
    description: str = ""
    document: Document = _NO_TEXT
    input_schema_json: str | None = None
    worked_json: str | None = None
    quoted_json: str | None = None
    first_party: bool = False
    internal: bool = False
    category: str | None = None
    side_effects: SideEffects = "write"
    evidence: frozenset[str] = frozenset()
    facilitator: str | None = None
    recent_probe: bytes = b""
    recent_paid: bytes = b""
    schema_since: int | None = None
    breaking_at: tuple[int, ...] = ()
    earlier_offers: tuple[EarlierOffer, ...] = ()
    deliveries: Deliveries = _NO_FAILURES
    first_seen: int = 0
    input_layout: InputLayout = USUAL_LAYOUT
    input_example_json: str | None = None
    schema_source: SchemaSource | None = None
    extensions: frozenset[str] = frozenset()
    copied_provider: str | None = None
    per_request: frozenset[str] = frozenset()
    per_request_by_network: frozenset[NetworkField] = frozenset()
    valid_answers: int = ANSWERS_TO_TELL
    facilitator_kinds: frozenset[tuple[str, str]] = frozenset()
    facilitator_read_at: int | None = None
    learned: LearnedInputs = NOTHING_LEARNED

    @property
    def accepts(self) -> list[Json]:
        """Its options exactly as the merchant stated them."""
        stated: list[Json] = json.loads(self.accepts_json)
        return stated

    def offering(self, accepts: list[Json]) -> "Capability":
        """The same capability with other options."""
        options = facilitated(map(Option.of, accepts), self.facilitator_kinds)
        return replace(self, options=options, accepts_json=dump(accepts))

    @property
    def endpoint(self) -> Endpoint:
        schema, quoted = json.loads(self.input_schema_json or "null"), json.loads(self.quoted_json or "null")
        return Endpoint(self.method, self.url, self.input_layout, schema, quoted, self.mcp_tool)

    def request(self, given: Json | None) -> Request:
        return build_request(self.endpoint, given)

    def unmet_fixed_arguments(self, need: str, given: Json | None) -> list[str]:
        """The values fixed in its URL that the need does not name and the input does not replace."""
        return [fixed.value for fixed in fixed_arguments(self.endpoint, given) if not fixed.is_named_in(need)]

    def per_request_on(self, network: str) -> frozenset[str]:
        return frozenset(field for place, field in self.per_request_by_network if place == network)

    def changes(self, route: Option, now: int) -> list[Caution]:
        """The recent changes to one of its options that a buyer must agree to."""
        changes = list(change_cautions(route, self.options, self.earlier_offers, now))
        if (route.network, PAYEE) in self.per_request_by_network:
            return [change for change in changes if change.code is not CautionCode.PAYEE_CHANGED]
        return changes

    def cautions(self, route: Option, now: int, given: Json | None = None) -> list[Caution]:
        cautions = self.changes(route, now)
        if failed := delivery_caution(self.deliveries, now):
            cautions.append(failed)
        if has_just_failed(self.recent_probe, now):
            cautions.append(failed_probe_caution())
        if old := age_caution(self.observed_at, now):
            cautions.append(old)
        if (route.network, PAYEE) in self.per_request_by_network:
            cautions.append(varying_payee_caution())
        if route.is_paid_upfront:
            cautions.append(upfront_caution())
        if self.document.credit < FULL_CREDIT:
            cautions.append(suspect_text_caution())
        if self.copied_provider:
            cautions.append(copy_caution(self.copied_provider))
        return [*cautions, *call_cautions(self.endpoint, given)]
