"""The operator's rules as they are stored, the targets that they concern, and the labels that they give."""

import secrets
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import ColumnElement, Connection, delete, select, true

from catalogue.base.jsontext import Json
from catalogue.model.address import Address, stored_address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.rules import InternalSources, Labeller, Rule
from catalogue.model.target.targets import Labels
from catalogue.store.db.counters import counter, set_counter
from catalogue.store.db.statements import insert_all, next_revision, update_all
from catalogue.store.db.tables import rules, targets

_VERSION = "rules_version"

LABELLING_KINDS = ("label", "category")
LABEL_COLUMNS = ("labels", "provider_label", "category")


def load_rules(connection: Connection, kinds: Collection[str] | None = None) -> list[Rule]:
    query = select(*rules.c[Rule._fields]).where(true() if kinds is None else rules.c.kind.in_(kinds))
    return [Rule(*row) for row in connection.execute(query.order_by(rules.c.id))]


def load_internal_sources(connection: Connection) -> InternalSources:
    return InternalSources(load_rules(connection, ["internal"]))


def rules_version(connection: Connection) -> int:
    """It differs whenever the rules do. It is no count, since a restore would make one repeat."""
    return counter(connection, _VERSION) or 0


def replace_rules(connection: Connection, stated: Sequence[Rule], is_replaced: Callable[[Rule], bool]) -> set[str]:
    """Puts `stated` in the place of some rules, and after all the others. Gives the kinds that changed."""
    before = load_rules(connection)
    after = [rule for rule in before if not is_replaced(rule)] + list(stated)
    kinds = {rule.kind for rule in before + after}
    differing: set[str] = {kind for kind in kinds if _of_kind(before, kind) != _of_kind(after, kind)}
    if differing:
        connection.execute(delete(rules))
        insert_all(connection, rules, [rule._asdict() for rule in after])
        set_counter(connection, _VERSION, secrets.randbits(62))
    return differing


def _of_kind(some: list[Rule], kind: str) -> list[Rule]:
    return [rule for rule in some if rule.kind == kind]


def out_of_step(
    connection: Connection, is_blocked: Callable[[Address], object], which: ColumnElement[bool]
) -> tuple[list[int], list[int]]:
    """Among `which`, the targets that are now to be blocked, and those that no longer are."""
    covered: list[int] = []
    freed: list[int] = []
    query = select(*targets.c["id", "url", "origin", "host", "reason"]).where(which, targets.c.due_at.is_not(None))
    for target_id, url, origin, host, reason in connection.execute(query):
        address = stored_address(url, origin, host)
        if reason == ProbeReason.OPERATOR_BLOCK:
            if not is_blocked(address):
                freed.append(target_id)
        elif is_blocked(address):
            covered.append(target_id)
    return covered, freed


def load_labeller(connection: Connection) -> Labeller:
    return Labeller(load_rules(connection, LABELLING_KINDS))


def label_columns(labeller: Labeller, address: Address, method: str, seed_labels: Labels) -> Json:
    labels = labeller.labels(address, method) | seed_labels
    return {"labels": labels, "provider_label": labels.get("provider"), "category": labels.get("category")}


def relabel(connection: Connection, which: ColumnElement[bool]) -> None:
    labeller, changes = load_labeller(connection), []
    query = select(*targets.c["id", "url", "origin", "host", "method", "seed_labels", "labels"]).where(which)
    for row in connection.execute(query):
        columns = label_columns(labeller, stored_address(row.url, row.origin, row.host), row.method, row.seed_labels)
        if columns["labels"] != row.labels:
            changes.append(columns | {"row_id": row.id})
    if changes:
        revision = next_revision(connection)
        update_all(connection, targets, [change | {"revision": revision} for change in changes])
