"""What a new valid answer changes in a target's stored terms, and the events and schema version that it calls for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from catalogue.base.jsontext import Json, dump
from catalogue.history.events import Difference, EventKind, Schemas, schema_changes, text_changes
from catalogue.history.offers import dump_earlier_offers, load_earlier_offers, offer_differences
from catalogue.model.cautions import EarlierOffer, with_earlier_offer
from catalogue.model.payment.terms import ANSWERS_TO_TELL, NetworkField, Option, Terms, renewed_fields, steady_part
from catalogue.model.target.targets import Probe
from catalogue.schemas.changes import Change

# For one target in 24 hours, of alerts and of other changes of terms, each. Changes of state are always kept.
EVENTS_A_DAY = 50
TERM_NAMES = tuple(field.name for field in fields(Terms))

_CHANGES_IN_A_SUMMARY = 5
_BREAKS_KEPT = 1_000


@dataclass(frozen=True, slots=True)
class StoredTerms:
    """A target's terms, with what is remembered of those before them.

    `first_accepts` has the first answer's options, while the second has differed from it and the third has not come.
    `last_declared` has the latest schema that was declared on each side. It is read only when one comes back.
    """

    terms: Terms
    valid_answers: int | None = None
    first_accepts: list[Json] | None = None
    per_request: set[NetworkField] = field(default_factory=set)
    earlier_offers: list[Any] | None = None
    schema_version: int = 0
    schema_since: int | None = None
    breaking_at: list[int] = field(default_factory=list)
    last_declared: Schemas = field(default_factory=Schemas)

    def regains_a_schema(self, new: Terms) -> bool:
        sides = zip(schemas_of(self.terms), schemas_of(new), strict=True)
        return self.schema_version > 0 and any(now and not was for was, now in sides)


class TermsChange(NamedTuple):
    """`schema_changes` is None unless there is a new schema version, and empty for the first one."""

    at: int
    after: StoredTerms
    differences: list[Difference]
    schema_changes: list[Change] | None = None

    def within_allowance(self, events_lately: Mapping[bool, int]) -> "TermsChange":
        """`events_lately` counts the target's events of the last day, by whether they are alerts."""
        allowed = [one for one in self.differences if events_lately.get(one.alert, 0) < EVENTS_A_DAY]
        return self._replace(differences=allowed)


def schemas_of(terms: Terms) -> Schemas:
    return Schemas(terms.input_schema, terms.output_schema)


def terms_by_name(terms: Terms) -> Json:
    return {name: getattr(terms, name) for name in TERM_NAMES}


def terms_change(old: StoredTerms | None, probe: Probe) -> TermsChange | None:
    """None if the probe found no new terms. Its work is as long as a merchant makes it, so run it before writing."""
    new, at = probe.outcome.terms, probe.at
    if new is None:
        return None
    if old is None:
        return _with_schema_version(TermsChange(at, StoredTerms(new), []), Schemas())
    if dump(terms_by_name(old.terms)) == dump(terms_by_name(new)):
        return None
    first_accepts, per_request = _first_answers(old, new.accepts, probe.outcome.next_accepts)
    was, now = (steady_part(side.accepts, per_request) for side in (old.terms, new))
    earlier = load_earlier_offers(old.earlier_offers)
    after = replace(old, terms=new, first_accepts=first_accepts, per_request=per_request)
    if set(map(Option.of, was)) != set(map(Option.of, now)):
        replaced = EarlierOffer(at, tuple(map(Option.of, old.terms.accepts)))
        after = replace(after, earlier_offers=dump_earlier_offers(with_earlier_offer(earlier, replaced)))
    differences = [*offer_differences(was, now, earlier), *text_changes(old.terms, new)]
    return _with_schema_version(TermsChange(at, after, differences), schemas_of(old.terms))


def _first_answers(
    old: StoredTerms, accepts: list[Json], next_accepts: list[Json] | None
) -> tuple[list[Json] | None, set[NetworkField]]:
    """The first answer's options if they must still be kept, and the fields that are per-request."""
    last = old.terms.accepts
    if old.valid_answers == 1 and next_accepts:
        return None, renewed_fields(last, accepts, next_accepts)
    if old.valid_answers == 1:
        return last if renewed_fields(last, accepts) else None, set()
    if old.valid_answers == ANSWERS_TO_TELL - 1 and old.first_accepts:
        return None, renewed_fields(old.first_accepts, last, accepts)
    return None, old.per_request


def _with_schema_version(change: TermsChange, was: Schemas) -> TermsChange:
    """Adds a version if the schemas differ in more than their spelling."""
    at, stored, differences, _ = change
    now = schemas_of(stored.terms)
    if dump(was) == dump(now):
        return change
    changes = schema_changes(was, now, stored.last_declared) if stored.schema_version else []
    if stored.schema_version and not changes:
        return change
    is_breaking = any(one.breaking for one in changes)
    if changes:
        said = "; ".join(one.text for one in changes[:_CHANGES_IN_A_SUMMARY])
        summary = f"{'breaking' if is_breaking else 'compatible'}: {said}"
        differences = [*differences, Difference(EventKind.SCHEMA, summary, was._asdict(), now._asdict(), is_breaking)]
    after = replace(
        stored,
        schema_version=stored.schema_version + 1,
        schema_since=None if now == Schemas() else at,
        breaking_at=[*stored.breaking_at[-_BREAKS_KEPT:], at] if is_breaking else stored.breaking_at,
    )
    return TermsChange(at, after, differences, changes)
