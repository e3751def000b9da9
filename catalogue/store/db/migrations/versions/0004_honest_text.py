"""Merchants' text is read afresh. The marks for orders and stuffing are rebuilt after every migration."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # No answer has this digest, so the next probe cleans its text again. An empty one would mean no known paywall.
    op.execute("UPDATE targets SET digest = 'outdated' WHERE digest != ''")
