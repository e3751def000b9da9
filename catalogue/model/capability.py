"""An admitted target, in the form that gates and ranking read."""

from dataclasses import dataclass
from typing import NamedTuple

from catalogue.model.cautions import Caution, Deliveries, EarlierOffer, age_caution, change_cautions, delivery_caution
from catalogue.model.terms import Option, SideEffects


class Document(NamedTuple):
    """What is indexed for a capability: `text` is embedded, and `words` are matched.

    `credit`, from 0 to 1, says how far the text is to be believed, and scales its score.
    """

    text: str = ""
    words: str = ""
    credit: float = 1


_NO_TEXT = Document()
_NO_FAILURES = Deliveries()


@dataclass(frozen=True, slots=True)
class Capability:
    """An admitted target: one paid API with its terms, the operator's labels and its recent health.

    `provider` is the operator's label, or else `domain`. Only what a plan shows has its `_json` fields parsed.
    `worked_json` is the whole input that got a price, for the merchant alone, and `quoted_json` its public part.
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

    def changes(self, route: Option, now: int) -> list[Caution]:
        """The recent changes to one of its options that a buyer must agree to."""
        return list(change_cautions(route, self.options, self.earlier_offers, now))

    def cautions(self, route: Option, now: int) -> list[Caution]:
        cautions = self.changes(route, now)
        if failed := delivery_caution(self.deliveries, now):
            cautions.append(failed)
        if old := age_caution(self.observed_at, now):
            cautions.append(old)
        return cautions
