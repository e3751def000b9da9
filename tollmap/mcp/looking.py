"""The MCP tools that only look: at topics and rivals, at one API, at a verdict, and at the policy."""

from pydantic import Field

from buyer.client.ledger import Ledger
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.base.wire import Strict
from catalogue.intent.profile import Profile
from catalogue.model.browsing import Sort, listing_named
from catalogue.model.call.request import build_request
from catalogue.model.payment.terms import Option
from catalogue.model.target.verdicts import Verdict
from tollmap.mcp.matches import Match, with_health
from tollmap.mcp.planning import resolve_tool
from tollmap.mcp.sources import Source
from tollmap.mcp.tools import Nothing, Told, Tool

_PUBLIC_LISTS = ("networks", "schemes", "assets")
_MOST_LISTED = 50
_VERDICTS_SHOWN = 10
_EVENTS_SHOWN = 5
_UNKNOWN = "No capability has that tool id."


class Browse(Strict):
    topic: str | None = None
    tool_id: str | None = None
    sort: Sort | None = Field(None, strict=False)
    limit: int = Field(10, ge=1, le=_MOST_LISTED)
    cursor: str | None = None


class Browsed(Told):
    topics: Json | None = None
    apis: list[Match] | None = None
    total: int | None = None
    next_cursor: str | None = None
    rivals: list[Match] | None = None
    possible: list[Match] | None = None


class ToolId(Strict):
    tool_id: str


class Inspected(Told):
    tool_id: str
    method: str
    url: str
    state: str
    health: Json
    uptime: Json | None = None
    schema_stable_since: str | None = None
    breaking_changes_30d: int | None = Field(None, alias="breakingChanges30d")
    untrusted: Json


class UrlOrHost(Strict):
    url: str = Field(description="A URL, or a host.")


class Explained(Told):
    verdicts: list[Json]
    more: bool


class Limits(Told):
    profile: Json | None = None
    budgets: list[Json] | None = None
    purchases: list[Json] | None = None
    reported: list[str] | None = None


def catalogue_tools(
    source: Source, profile: Profile | None, ledger: Ledger | None = None, *, is_public: bool = False
) -> list[Tool]:
    """The tools that every server has. None pays a merchant. One that `is_public` shows a profile without its lists."""

    def browse(asked: Browse) -> Browsed:
        if asked.tool_id is not None:
            if asked.topic or asked.sort or asked.cursor:
                raise InputError("Rivals take only toolId and limit.")
            if (found := source.rivals(asked.tool_id, limit=asked.limit)) is None:
                raise InputError(_UNKNOWN)
            sure, unsure = (
                [with_health(one, one.confidence) for one in kind] for kind in (found.rivals, found.possible)
            )
            return Browsed(rivals=sure, possible=unsure)
        if asked.topic is None and asked.sort is None:
            return Browsed(topics={one.topic: one.capabilities for one in source.topics().topics})
        page = source.browse(listing_named(asked.topic, asked.sort, fold=True), asked.limit, asked.cursor)
        return Browsed(apis=list(map(with_health, page.capabilities)), total=page.total, next_cursor=page.next_cursor)

    def inspect(which: ToolId) -> Inspected:
        if not (dossier := next(iter(source.dossiers(which.tool_id)), None)):
            raise InputError(_UNKNOWN)
        shapes = {"input_schema", "output_schema", "input_example", "output_example", "schema_source"}
        learned = {"observed_inputs", "asked_inputs"}
        said = dossier.model_dump(include={"name", "description", "quoted_for", *shapes, *learned}, exclude_none=True)
        said["exampleRequest"] = build_request(dossier.endpoint, dossier.sample_input).model_dump(exclude_none=True)
        said["prices"] = [Option.of(option).price for option in dossier.accepts]
        said["changes"] = [
            f"{event.at:%Y-%m-%d} {event.kind}: {event.summary}" for event in dossier.events[-_EVENTS_SHOWN:]
        ]
        facts = dossier.model_dump(mode="json", include=set(Inspected.model_fields), exclude_none=True)
        return Inspected.model_validate(facts | {"untrusted": said})

    def explain(subject: UrlOrHost) -> Explained:
        page = source.verdicts(subject.url, _VERDICTS_SHOWN)
        return Explained(verdicts=list(map(_verdict, page.verdicts)), more=page.next_cursor is not None)

    def policy(_: Nothing) -> Limits:
        parts = profile.model_dump(mode="json", exclude_none=True) if profile else {}
        limits = Limits(profile={name: _public(rules) for name, rules in parts.items()} if is_public else parts)
        return limits if ledger is None else _with_spending(limits, ledger)

    browsing = "With no argument, the topics. With a topic, its APIs. With a toolId, its rivals for the same job."
    about_policy = "The limits, which cannot be changed from here" + (
        ", the budgets left and recent purchases." if ledger else "."
    )
    return [
        resolve_tool(source, profile, ledger),
        Tool("tollmap_browse", "Browse APIs", browsing, Browse, Browsed, browse),
        Tool(
            "tollmap_inspect",
            "Inspect an API",
            "One API's full schemas, examples and health.",
            ToolId,
            Inspected,
            inspect,
        ),
        Tool("tollmap_explain", "Explain a listing", "Why a URL is or is not listed.", UrlOrHost, Explained, explain),
        Tool("tollmap_policy", "Read the limits", about_policy, Nothing, Limits, policy),
    ]


def _with_spending(limits: Limits, ledger: Ledger) -> Limits:
    from tollmap.mcp.buying import recent_purchases  # web3 is slow to import

    limits.budgets = [usage.model_dump(exclude_none=True) for usage in ledger.usage()]
    limits.purchases, limits.reported = recent_purchases(ledger), ledger.reports.set_aside() or None
    return limits


def _public(rules: Json) -> Json:
    """The plain limits and the ways to pay, without the agent's id, its budgets or any list of names."""
    plain = {name: rule for name, rule in rules.items() if name in _PUBLIC_LISTS or not isinstance(rule, list | dict)}
    plain.pop("agentId", None)
    return plain


def _verdict(verdict: Verdict) -> Json:
    facts = verdict.model_dump(mode="json", include={"url", "method", "state", "reason", "fix", "next_probe_at"})
    warnings = [{"code": warning.code, "fix": warning.fix} for warning in verdict.warnings]
    return facts | {"warnings": warnings, "untrusted": {"received": verdict.message, "field": verdict.field}}
