"""The buyer's tables. They are here so that one set of migrations, one backup and one copy cover everything."""

from sqlalchemy import BigInteger, Index, Text, UniqueConstraint
from sqlmodel import Field, SQLModel


class OperationRow(SQLModel, table=True):
    """A purchase, a forward or a mandate's run, written before each of its steps."""

    __tablename__ = "operations"
    __table_args__ = (
        UniqueConstraint("kind", "owner", "key", name="operations_once"),
        Index("operations_open", "kind", "is_open"),
    )

    id: str = Field(primary_key=True)
    kind: str
    owner: str
    key: str
    is_open: bool
    created_at: int = Field(sa_type=BigInteger)
    record: str = Field(sa_type=Text)
    # The hash of the request, for as long as nobody has received the outcome.
    awaited: str | None = Field(index=True)


class SpendRow(SQLModel, table=True):
    """An operation's claim on a budget. Amounts are text, since neither database has a 256-bit integer."""

    __tablename__ = "spends"
    __table_args__ = (Index("spends_by_agent", "agent", "counted_at"),)

    operation_id: str = Field(primary_key=True, foreign_key="operations.id")
    agent: str
    session: str
    merchant: str
    resource: str = Field(sa_type=Text)
    provider: str
    tool: str
    category: str | None
    network: str
    asset: str
    reserved: str
    charged: str | None
    counted_at: int = Field(sa_type=BigInteger)


class MandateRow(SQLModel, table=True):
    """A mandate with its usage. `generation` counts the earlier ones of the same key and wallet."""

    __tablename__ = "mandates"
    __table_args__ = (UniqueConstraint("owner", "key", "wallet", "generation", name="mandates_once"),)

    id: str = Field(primary_key=True)
    owner: str
    key: str
    wallet: str
    generation: int
    created_at: int = Field(sa_type=BigInteger)
    record: str = Field(sa_type=Text)


class EvidenceKeyRow(SQLModel, table=True):
    """The address of a key that has signed route evidence for this catalogue."""

    __tablename__ = "evidence_keys"

    address: str = Field(primary_key=True)
    status: str


operations = SQLModel.metadata.tables["operations"]
spends = SQLModel.metadata.tables["spends"]
mandates = SQLModel.metadata.tables["mandates"]
evidence_keys = SQLModel.metadata.tables["evidence_keys"]
