"""What each labelled facilitator last said that it supports, kept on the targets that carry its label."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, select

from catalogue.base.clock import MINUTE, is_future
from catalogue.store.database import next_revision, update_all
from catalogue.store.json_column import as_text
from catalogue.store.tables import targets

_READ_EVERY_MS = 15 * MINUTE


def due_facilitators(connection: Connection, now: int) -> dict[str, list[int]]:
    """Each label that is due to be read, with the ids of its targets."""
    query = select(*targets.c["id", "labels", "facilitator_support"])
    labelled, due = defaultdict(list), set()
    for row in connection.execute(query.where(as_text(targets.c.labels).contains('"facilitator":'))):
        label, support = row.labels["facilitator"], row.facilitator_support
        labelled[label].append(row.id)
        is_unread = not support or support["label"] != label
        if is_unread or support["at"] <= now - _READ_EVERY_MS or is_future(support["at"], now):
            due.add(label)
    return {label: ids for label, ids in labelled.items() if label in due}


def save_support(
    connection: Connection, label: str, target_ids: Sequence[int], kinds: list[tuple[str, str]] | None, at: int
) -> None:
    """`kinds` is None for a facilitator that could not be read."""
    change = {"facilitator_support": {"label": label, "at": at, "kinds": kinds}, "revision": next_revision(connection)}
    update_all(connection, targets, [change | {"row_id": target_id} for target_id in target_ids])
