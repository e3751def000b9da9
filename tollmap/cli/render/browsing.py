"""Topics, lists, rivals and a profile's counts, for a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType, group
from rich.table import Table
from rich.text import Text

from catalogue.model.browsing import Rivals, Topics
from catalogue.model.payment.money import DOLLAR_DECIMALS
from catalogue.model.plan import Offer
from catalogue.model.units import counted, dollars, whole_percent
from catalogue.query.records import Capabilities
from catalogue.resolve.rule_counts import RuleCounts
from tollmap.cli.render.terminal import shortened, table

_NOTHING = "No listed API is within the limits."


@group()
def topics_view(topics: Topics) -> Iterator[RenderableType]:
    rows = table("Topic", "APIs", "Providers", "Typical price", "", right=("APIs", "Providers", "Typical price"))
    for one in topics.topics:
        price = dollars(int(one.median_cost), DOLLAR_DECIMALS) if one.median_cost else "-"
        rows.add_row(one.topic, f"{one.capabilities:,}", f"{one.providers:,}", price, one.title)
    if topics.topics:
        yield rows
    if topics.without_topic:
        yield f"\nWith no topic: {topics.without_topic:,}. `tollmap browse all` lists every API."
    elif not topics.topics:
        yield _NOTHING


@group()
def listing_view(page: Capabilities) -> Iterator[RenderableType]:
    rows = _comparison()
    for offer in page.capabilities:
        copies = page.copies.get(offer.tool_id)
        _add(rows, offer, f"and {copies:,} more of this provider's that say the same" if copies else "")
    yield rows if page.capabilities else _NOTHING
    if page.next_cursor:
        yield f"\n{len(page.capabilities):,} of {page.total:,}. For the next, add --cursor {page.next_cursor}"


@group()
def rivals_view(found: Rivals) -> Iterator[RenderableType]:
    rows = _comparison()
    if found.capability:
        _add(rows, found.capability, "This is the one that you asked about.")
    for kind, rivals in (("Rival", found.rivals), ("Possible rival", found.possible)):
        for rival in rivals:
            _add(rows, rival, f"{kind}: {whole_percent(rival.confidence)} likely to do the same job.")
    if rows.row_count:
        yield rows
    if not found.rivals:
        yield "\nNo other provider within the limits is sure to do the same job."
    yield from (Text(notice, style="yellow") for notice in found.notices)


def _comparison() -> Table:
    return table("Price", "p95", "Probes", "Delivered", "API", right=("p95",))


def _add(rows: Table, offer: Offer, note: str) -> None:
    probe, paid = offer.health.probe, offer.health.paid
    about = Text(f"{offer.tool_id}\n{offer.method} {offer.url}\n{shortened(offer.description, 100)}".rstrip())
    for caution in offer.cautions:
        about.append(f"\nCaution: {caution.message}", "yellow")
    if note:
        about.append(f"\n{note}", "dim")
    latency = "-" if offer.health.worst_p95_ms is None else f"{offer.health.worst_p95_ms:,} ms"
    delivered = f"{paid.passed} of {paid.samples}" if paid.samples else "-"
    rows.add_row(offer.route.price, latency, f"{probe.passed} of {probe.samples}", delivered, about)


@group()
def rule_counts_view(counts: RuleCounts) -> Iterator[RenderableType]:
    if not counts.capabilities:
        yield "The profile is valid, but the catalogue has no admitted API yet. Run `tollmap crawl` first."
        return
    rows = table("Rule", "Stops", "For lack of data", "What would help", right=("Stops", "For lack of data"))
    for one in counts.rules:
        rows.add_row(one.rule, f"{one.stops:,}", f"{one.lacking_data:,}", one.remedy or "")
    yield rows
    yield Text(f"\nThe profile admits {counts.eligible:,} of {counted(counts.capabilities, 'API')}.", style="bold")
    yield "Each rule is counted by itself, so one API may be under several. Budgets are not counted."
