"""Labels that rules give, beside those of a target's own seed, the end of the first crawl, and submitted origins."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("targets", sa.Column("seed_labels", sa.Text(), nullable=False, server_default="{}"))
    op.add_column("targets", sa.Column("provider_label", sa.String()))
    op.create_index("ix_targets_provider_label", "targets", ["provider_label"])
    op.execute("ALTER TABLE targets RENAME COLUMN origin_category TO category")
    _merge_labels(op.get_bind())
    op.add_column("sources", sa.Column("is_submitted", sa.Boolean()))
    op.execute(
        "INSERT INTO counters (name, value) "
        "SELECT 'first_crawl_last_target', id FROM targets "
        "WHERE EXISTS (SELECT 1 FROM targets WHERE probed_at IS NOT NULL) ORDER BY id DESC LIMIT 1"
    )


def _merge_labels(connection: sa.Connection) -> None:
    labelled = sa.text("SELECT id, labels, category FROM targets WHERE labels != '{}' OR category IS NOT NULL")
    rewrite = sa.text(
        "UPDATE targets SET seed_labels = labels, labels = :labels, provider_label = :provider, category = :category "
        "WHERE id = :id"
    )
    for row in connection.execute(labelled).all():
        labels = ({"category": row.category} if row.category else {}) | json.loads(row.labels)
        named = {"provider": labels.get("provider"), "category": labels.get("category")}
        connection.execute(rewrite, named | {"id": row.id, "labels": json.dumps(labels, separators=(",", ":"))})
