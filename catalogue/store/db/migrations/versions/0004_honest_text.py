"""Merchants' text is read afresh, also for side effects. Inputs, demand and a model's answers get a place."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # No answer has this digest, so the next probe cleans its text again. An empty one would mean no known paywall.
    op.execute("UPDATE targets SET digest = 'outdated' WHERE digest != ''")
    op.execute("DELETE FROM vectors")  # they were made by another sentence model, of another text
    op.add_column("terms", sa.Column("search_acts", sa.Boolean(), nullable=True))
    for name in ("learned_inputs", "activity", "claims"):
        op.add_column("targets", sa.Column(name, sa.Text(), nullable=True))
    op.add_column("origin_health", sa.Column("swept_at", sa.BigInteger(), nullable=True))
    op.drop_index("ix_targets_watched_until", "targets")
    op.alter_column("targets", "watched_until", new_column_name="wanted")
    op.execute("UPDATE targets SET wanted = 0 WHERE wanted != 0")
    op.create_index("ix_targets_wanted", "targets", ["wanted"])
    op.create_table(
        "questions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("choice", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_questions_key", "questions", ["key"])
    op.create_index("ix_questions_at", "questions", ["at"])
