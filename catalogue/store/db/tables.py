"""The tables, with the buyer's too, so that one migration, backup or copy covers all. Times are epoch milliseconds."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Dialect,
    Index,
    Integer,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    type_coerce,
)
from sqlmodel import Field, SQLModel

from catalogue.base.jsontext import dump, load

# SQLite numbers rows by itself only for a key declared as INTEGER.
ROW_ID: Any = BigInteger().with_variant(Integer, "sqlite")

VERSION_TABLE = "tollmap_version"


class JsonText(TypeDecorator[Any]):
    """None is stored as JSON's null."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return dump(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else load(value)


class OptionalJsonText(JsonText):
    """None is stored as SQL's NULL."""

    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else dump(value)


def as_text(column: ColumnElement[Any]) -> ColumnElement[str]:
    """The stored text of a JSON column, for a reader that compares it or parses it only when it must."""
    return type_coerce(column, Text).label(column.key)


class TargetRow(SQLModel, table=True):
    """A method and URL that some source nominated, with its latest verdict."""

    __tablename__ = "targets"
    __table_args__ = (UniqueConstraint("url_key", "method", "mcp_tool", name="targets_identity"),)

    id: int = Field(primary_key=True, sa_type=ROW_ID)
    url_key: str
    method: str
    method_known: bool
    url: str = Field(sa_type=Text)
    mcp_tool: str
    origin: str
    host: str = Field(index=True)
    # The registrable domain, here and in the crawl's other tables. The operator's name for it is `provider_label`.
    provider: str = Field(index=True)
    shard: int
    tool_id: str = Field(index=True)
    first_seen: int = Field(sa_type=BigInteger)

    source: str = Field(sa_type=Text)
    trust: int
    hops: int
    hints: Any = Field(sa_type=JsonText, nullable=False)
    seed_labels: Any = Field(sa_type=JsonText, nullable=False)
    # What rules and the seed give together. Two of those labels have a column as well, for queries.
    labels: Any = Field(sa_type=JsonText, nullable=False)
    provider_label: str | None = Field(index=True)
    category: str | None

    state: str
    reason: str
    detail: Any = Field(sa_type=JsonText, nullable=False)
    warnings: Any = Field(sa_type=JsonText, nullable=False)
    worked: Any = Field(sa_type=OptionalJsonText, nullable=True)
    digest: str
    misses: int
    failures: int
    failing_since: int | None = Field(sa_type=BigInteger)
    probed_at: int | None = Field(sa_type=BigInteger)
    observed_at: int | None = Field(sa_type=BigInteger)
    due_at: int | None = Field(sa_type=BigInteger, index=True)
    successors: Any = Field(sa_type=OptionalJsonText, nullable=True)
    activity: Any = Field(sa_type=OptionalJsonText, nullable=True)
    wanted: int = Field(sa_type=BigInteger, index=True)
    # What each source last said of its terms, as digests.
    claims: Any = Field(sa_type=OptionalJsonText, nullable=True)
    recent_probe: bytes
    recent_paid: bytes
    deliveries: Any = Field(sa_type=OptionalJsonText, nullable=True)
    # Counted only as far as it takes to tell which terms are per-request.
    valid_answers: int | None
    facilitator_support: Any = Field(sa_type=OptionalJsonText, nullable=True)
    learned_inputs: Any = Field(sa_type=OptionalJsonText, nullable=True)
    revision: int = Field(sa_type=BigInteger, index=True)


class TermsRow(SQLModel, table=True):
    """What a target offered in its latest valid answer."""

    __tablename__ = "terms"

    target_id: int = Field(primary_key=True, foreign_key="targets.id", sa_type=ROW_ID)
    accepts: Any = Field(sa_type=JsonText, nullable=False)
    description: str = Field(sa_type=Text)
    name: str
    tags: Any = Field(sa_type=JsonText, nullable=False)
    mime_type: str
    input_schema: Any = Field(sa_type=OptionalJsonText, nullable=True)
    output_schema: Any = Field(sa_type=OptionalJsonText, nullable=True)
    input_example: Any = Field(sa_type=OptionalJsonText, nullable=True)
    output_example: Any = Field(sa_type=OptionalJsonText, nullable=True)
    input_layout: Any = Field(sa_type=OptionalJsonText, nullable=True)
    schema_source: str | None
    extensions: Any = Field(sa_type=OptionalJsonText, nullable=True)
    named_provider: str | None = Field(index=True)
    # The options of the first answer, kept while the second has differed from it and the third has not come.
    first_accepts: Any = Field(sa_type=OptionalJsonText, nullable=True)
    per_request: Any = Field(sa_type=OptionalJsonText, nullable=True)
    schema_version: int
    schema_since: int | None = Field(sa_type=BigInteger)
    breaking_at: Any = Field(sa_type=JsonText, nullable=False)
    earlier_offers: Any = Field(sa_type=OptionalJsonText, nullable=True)
    search_text: str = Field(sa_type=Text)
    search_key: str = Field(index=True)
    search_words: str = Field(sa_type=Text)
    search_credit: float
    search_judged: str | None = Field(sa_type=Text)
    search_acts: bool | None


class VectorRow(SQLModel, table=True):
    """The embedding of one search text, by one set of weights."""

    __tablename__ = "vectors"

    key: str = Field(primary_key=True)
    vector: bytes


class QuestionRow(SQLModel, table=True):
    """One question to the language model. `choice` is null unless it was answered."""

    __tablename__ = "questions"

    id: int = Field(primary_key=True, sa_type=ROW_ID)
    key: str = Field(index=True)
    at: int = Field(sa_type=BigInteger, index=True)
    choice: int | None = None


class SchemaVersionRow(SQLModel, table=True):
    __tablename__ = "schema_versions"

    target_id: int = Field(primary_key=True, foreign_key="targets.id", sa_type=BigInteger)
    version: int = Field(primary_key=True)
    since: int = Field(sa_type=BigInteger)
    input_schema: Any = Field(sa_type=OptionalJsonText, nullable=True)
    output_schema: Any = Field(sa_type=OptionalJsonText, nullable=True)
    breaking: bool
    changes: Any = Field(sa_type=JsonText, nullable=False)


class EventRow(SQLModel, table=True):
    __tablename__ = "events"

    id: int = Field(primary_key=True, sa_type=ROW_ID)
    target_id: int = Field(foreign_key="targets.id", sa_type=BigInteger, index=True)
    at: int = Field(sa_type=BigInteger, index=True)
    kind: str
    summary: str = Field(sa_type=Text)
    before: Any = Field(sa_type=JsonText, nullable=False)
    after: Any = Field(sa_type=JsonText, nullable=False)
    alert: bool


class RollupRow(SQLModel, table=True):
    """One UTC day of a target's older observations, as packed samples."""

    __tablename__ = "rollups"

    target_id: int = Field(primary_key=True, foreign_key="targets.id", sa_type=BigInteger)
    kind: str = Field(primary_key=True)
    day: int = Field(primary_key=True)
    samples: bytes


class ObservationRow(SQLModel, table=True):
    """One probe or paid call. `ok` is null where it says nothing about the merchant's health."""

    __tablename__ = "observations"
    __table_args__ = (Index("observations_by_target", "target_id", "at"),)

    id: int = Field(primary_key=True, sa_type=ROW_ID)
    target_id: int = Field(foreign_key="targets.id", sa_type=BigInteger)
    at: int = Field(sa_type=BigInteger)
    kind: str
    ok: bool | None
    reason: str
    status: int | None
    latency_ms: int | None
    prober_version: int


class AuditRow(SQLModel, table=True):
    """How many plans have returned a target since an audit last tried it, and when that was."""

    __tablename__ = "audits"

    target_id: int = Field(primary_key=True, foreign_key="targets.id", sa_type=ROW_ID)
    plans: int = Field(sa_type=BigInteger)
    tried_at: int | None = Field(sa_type=BigInteger)
    bought_at: int | None = Field(sa_type=BigInteger)
    open_key: str | None


class OriginRow(SQLModel, table=True):
    """What holds for every target of one scheme, host and port."""

    __tablename__ = "origins"

    origin: str = Field(primary_key=True)
    sells: bool
    paused_until: int = Field(sa_type=BigInteger)
    robots: str = Field(sa_type=Text)
    robots_due_at: int = Field(sa_type=BigInteger)


class OriginHealthRow(SQLModel, table=True):
    """Whether an origin is answering, and when one of its routes should next be tried to find out."""

    __tablename__ = "origin_health"

    origin: str = Field(primary_key=True)
    host: str
    provider: str
    shard: int
    probed_at: int = Field(sa_type=BigInteger)
    answered_at: int | None = Field(sa_type=BigInteger, index=True)
    failures: int
    failing_since: int | None = Field(sa_type=BigInteger)
    is_down: bool
    swept_at: int | None = Field(sa_type=BigInteger)
    check_at: int | None = Field(sa_type=BigInteger, index=True)


class SourceRow(SQLModel, table=True):
    """A listing or origin, and the report of its latest pass."""

    __tablename__ = "sources"

    key: str = Field(primary_key=True)
    name: str = Field(sa_type=Text)
    report: str = Field(sa_type=Text)
    memory: Any = Field(sa_type=JsonText, nullable=False)
    read_at: int = Field(sa_type=BigInteger)
    # True for a source that the latest seeds do not name. It is not shown.
    is_unseeded: bool | None
    is_submitted: bool | None
    due_at: int = Field(sa_type=BigInteger)


class RuleRow(SQLModel, table=True):
    """A block, an allowance or labels. It holds until its seed file drops it, whichever seeds a crawl is given."""

    __tablename__ = "rules"

    id: int = Field(primary_key=True, sa_type=ROW_ID)
    kind: str
    subject: str = Field(sa_type=Text)
    value: str = Field(sa_type=Text)
    seed_file: str = Field(sa_type=Text)


class BudgetRow(SQLModel, table=True):
    """Requests sent to a provider on one UTC day."""

    __tablename__ = "budgets"

    provider: str = Field(primary_key=True)
    day: int = Field(primary_key=True)
    spent: int


class CounterRow(SQLModel, table=True):
    __tablename__ = "counters"

    name: str = Field(primary_key=True)
    value: int = Field(sa_type=BigInteger)


def _table(name: str) -> Table:
    return SQLModel.metadata.tables[name]


targets = _table("targets")
terms = _table("terms")
observations = _table("observations")
schema_versions = _table("schema_versions")
vectors = _table("vectors")
questions = _table("questions")
events = _table("events")
rollups = _table("rollups")
audits = _table("audits")
origins = _table("origins")
origin_health = _table("origin_health")
sources = _table("sources")
rules = _table("rules")
budgets = _table("budgets")
counters = _table("counters")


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
