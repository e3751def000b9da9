"""Taking back what a seed gave its target, once the seed is gone."""

from collections.abc import Callable, Collection

from sqlalchemy import Connection, select, update

from catalogue.model.address import stored_address, tool_id
from catalogue.model.targets import Nomination, Trust
from catalogue.store.database import next_revision
from catalogue.store.labels import relabel
from catalogue.store.tables import targets


def unseed(connection: Connection, seeded: Collection[Nomination], superseded: Callable[[str], bool]) -> None:
    """A target that its seed file no longer names keeps its history, and loses its labels, samples and permissions."""
    named = {(seed.address.url, seed.mcp_tool, seed.method) for seed in seeded}
    columns = targets.c["id", "url", "origin", "host", "method", "mcp_tool", "source"]
    for row in connection.execute(select(*columns).where(targets.c.trust == Trust.SEED)).all():
        if superseded(row.source) and not named & {(row.url, row.mcp_tool, method) for method in (row.method, None)}:
            derived = tool_id(row.method, stored_address(row.url, row.origin, row.host), row.mcp_tool)
            disown(connection, row.id, tool_id=derived)


def disown(connection: Connection, target_id: int, **more: str) -> None:
    """Takes away all that a seed gave a target. Its last exchange goes too, since that may show the seed's sample."""
    plain = {"trust": Trust.UNCLAIMED, "seed_labels": {}, "hints": {}, "worked": None, "detail": {}}
    revision = next_revision(connection)
    connection.execute(update(targets).where(targets.c.id == target_id).values(**plain, **more, revision=revision))
    relabel(connection, targets.c.id == target_id)
