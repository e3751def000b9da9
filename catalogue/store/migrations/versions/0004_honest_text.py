"""No table changes. Every migration rebuilds the search texts, which hold the marks for orders and stuffing."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
