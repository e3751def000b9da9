"""Failed deliveries, recently replaced offers, outcomes that nobody has received, and the health of origins."""

import json
import zlib
from itertools import groupby

import sqlalchemy as sa
from alembic import op

from catalogue.model.address import provider_of

revision = "0002"
down_revision = "0001"

_DAY_MS = 86_400_000
_SHARDS = 64
_PLATFORMS = ("railway.app", "koyeb.app", "modal.run", "val.run", "loca.lt", "nip.io", "sslip.io")


def upgrade() -> None:
    op.add_column("targets", sa.Column("deliveries", sa.Text()))
    op.add_column("terms", sa.Column("earlier_offers", sa.Text()))
    op.add_column("terms", sa.Column("search_judged", sa.Text()))
    op.add_column("operations", sa.Column("awaited", sa.String()))
    op.create_index("ix_operations_awaited", "operations", ["awaited"])
    op.create_index("ix_targets_watched_until", "targets", ["watched_until"])
    op.add_column("targets", sa.Column("successors", sa.Text()))
    op.add_column("sources", sa.Column("is_unseeded", sa.Boolean()))
    op.execute("DELETE FROM vectors")  # they were made by another sentence model
    _separate_tenants(op.get_bind())
    _add_origin_health()
    _add_audits()
    _add_terms_as_given()
    _recall_earlier_offers(op.get_bind())


def _separate_tenants(connection: sa.Connection) -> None:
    """Each tenant of a hosting platform becomes a provider. A tool id is made from the host, so none changes."""
    hosts = sa.text("SELECT DISTINCT host FROM targets WHERE provider = :platform")
    move = sa.text("UPDATE targets SET provider = :provider, shard = :shard WHERE host = :host")
    for platform in _PLATFORMS:
        for host in connection.scalars(hosts, {"platform": platform}).all():
            provider = provider_of(host)
            shard = zlib.crc32(provider.encode()) % _SHARDS
            connection.execute(move, {"provider": provider, "shard": shard, "host": host})


def _add_terms_as_given() -> None:
    for name in ("input_layout", "extensions", "first_accepts", "per_request"):
        op.add_column("terms", sa.Column(name, sa.Text()))
    op.add_column("terms", sa.Column("schema_source", sa.String()))
    op.add_column("terms", sa.Column("named_provider", sa.String()))
    op.create_index("ix_terms_named_provider", "terms", ["named_provider"])
    op.add_column("targets", sa.Column("facilitator_support", sa.Text()))
    op.add_column("targets", sa.Column("valid_answers", sa.Integer()))
    op.execute("UPDATE terms SET extensions = '[]'")
    op.execute("UPDATE targets SET valid_answers = 3 WHERE id IN (SELECT target_id FROM terms)")
    # A target whose options have changed in every answer on record may yet prove to have per-request terms.
    op.execute(
        "UPDATE targets SET valid_answers = 1 WHERE valid_answers = 3 "
        "AND NOT EXISTS (SELECT 1 FROM rollups r WHERE r.target_id = targets.id) "
        "AND (SELECT count(*) FROM observations o WHERE o.target_id = targets.id AND o.reason = 'valid_402') <= 1 + "
        "(SELECT count(DISTINCT e.at) FROM events e WHERE e.target_id = targets.id AND e.kind IN ('payee', 'options'))"
    )


def _add_audits() -> None:
    row_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "audits",
        sa.Column("target_id", row_id, sa.ForeignKey("targets.id"), primary_key=True, autoincrement=False),
        sa.Column("plans", sa.BigInteger(), nullable=False),
        sa.Column("tried_at", sa.BigInteger()),
        sa.Column("bought_at", sa.BigInteger()),
        sa.Column("open_key", sa.String()),
    )


def _add_origin_health() -> None:
    op.create_table(
        "origin_health",
        sa.Column("origin", sa.String(), primary_key=True),
        sa.Column("host", sa.String(), nullable=False),
        sa.Column("provider", sa.String(), nullable=False),
        sa.Column("shard", sa.Integer(), nullable=False),
        sa.Column("probed_at", sa.BigInteger(), nullable=False),
        sa.Column("answered_at", sa.BigInteger(), index=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("failing_since", sa.BigInteger()),
        sa.Column("is_down", sa.Boolean(), nullable=False),
        sa.Column("check_at", sa.BigInteger(), index=True),
    )
    op.execute(
        "INSERT INTO origin_health "
        "(origin, host, provider, shard, probed_at, answered_at, failures, is_down, check_at) "
        "SELECT origin, min(host), min(provider), min(shard), max(probed_at), max(observed_at), 0, false, "
        "max(observed_at) FROM targets WHERE probed_at IS NOT NULL GROUP BY origin"
    )


def _recall_earlier_offers(connection: sa.Connection) -> None:
    """An alert from the last day before the upgrade holds a purchase as a later one would."""
    alerts = connection.execute(
        sa.text(
            'SELECT e.target_id, e.at, e.kind, e."before", t.accepts FROM events e '
            "JOIN terms t ON t.target_id = e.target_id WHERE e.alert AND e.kind IN ('price', 'payee') "
            "AND e.at > (SELECT max(at) FROM events) - :day ORDER BY e.target_id, e.id"
        ),
        {"day": _DAY_MS},
    ).all()
    for target_id, events in groupby(alerts, key=lambda event: event.target_id):
        offers = []
        for event in events:
            accepts, before = json.loads(event.accepts), json.loads(event.before)
            if event.kind == "price":
                stated = [accepts[0] | before | {"payTo": option["payTo"]} for option in accepts]
                stated += [option for option in accepts if option["network"] != before["network"]]
            else:
                stated = [option | {"payTo": payee} for option in accepts for payee in before]
            offers.append([event.at, stated])
        connection.execute(
            sa.text("UPDATE terms SET earlier_offers = :offers WHERE target_id = :id"),
            {"offers": json.dumps(offers[:7] + offers[7:][-1:]), "id": target_id},
        )
