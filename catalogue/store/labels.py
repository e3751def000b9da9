"""Keeping each target's labels equal to what the rules give it, under those of its own seed."""

from sqlalchemy import ColumnElement, Connection, select

from catalogue.base.jsontext import Json
from catalogue.model.address import Address, stored_address
from catalogue.model.rules import Labeller
from catalogue.model.targets import Labels
from catalogue.store.database import next_revision, update_all
from catalogue.store.rules import load_rules
from catalogue.store.tables import targets

LABELLING_KINDS = ("label", "category")
LABEL_COLUMNS = ("labels", "provider_label", "category")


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
