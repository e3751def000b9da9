"""The commands for exploring: topics, what is in one, and an API's rivals."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from catalogue.base import limits
from catalogue.base.errors import InputError
from tollmap import wiring
from tollmap.cli.flags import AsJson, option, takes, takes_constraints

if TYPE_CHECKING:
    from catalogue.intent.constraints import Constraints
    from catalogue.query.storefront import Storefront
    from tollmap.settings.fields import Settings

Limit = Annotated[int, option("--limit", "How many to show.", "N")]


@takes("db", "profile", "model_dir")
@takes_constraints
def browse(
    settings: "Settings",
    constraints: dict[str, Any],
    topic: Annotated[str | None, typer.Argument(help="A topic, or all.", metavar="[TOPIC]")] = None,
    sort: Annotated[str | None, option("--sort", "By price, latency, uptime or newest.", "WHAT")] = None,
    fold: Annotated[bool, option("--fold/--no-fold", "Show one of a provider's routes that say the same.")] = True,
    limit: Limit = 20,
    cursor: Annotated[str | None, option("--cursor", "Go on from an earlier page.", "TEXT")] = None,
    as_json: AsJson = False,
) -> None:
    """List the topics with their counts and typical prices, or the APIs in one."""
    from catalogue.model.browsing import listing_named, require_size
    from tollmap.cli.render.browsing import listing_view, topics_view
    from tollmap.cli.render.terminal import show

    listing = listing_named(topic, sort, fold)
    require_size(limit, limits.PAGE_ITEMS)
    storefront, wanted = _opened(settings, constraints)
    if topic is None and sort is None:
        topics = storefront.topics(wanted)
        show(topics, topics_view(topics), as_json)
    else:
        page = storefront.capabilities(None, wanted, limit, cursor, listing=listing)
        show(page, listing_view(page), as_json)
    if storefront.profile and (why_none := storefront.rule_counts().why_none):
        typer.echo(why_none, err=True)


@takes("db", "profile", "model_dir")
@takes_constraints
def rivals(
    settings: "Settings",
    constraints: dict[str, Any],
    tool: Annotated[str, typer.Argument(help="A tool id, or a URL.", metavar="TOOL")],
    limit: Limit = 10,
    as_json: AsJson = False,
) -> None:
    """Compare an API with other providers' that do the same job, the cheapest first."""
    from catalogue.model.browsing import require_size
    from tollmap.cli.render.browsing import rivals_view
    from tollmap.cli.render.terminal import show

    require_size(limit, limits.CANDIDATES)
    storefront, wanted = _opened(settings, constraints)
    if (found := storefront.rivals(tool, wanted, limit)) is None:
        raise InputError(f"No listed API is {tool}. Take an id from `tollmap browse`, or ask `tollmap why URL`.")
    show(found, rivals_view(found), as_json)


def _opened(settings: "Settings", flags: dict[str, Any]) -> tuple["Storefront", "Constraints"]:
    from catalogue.intent.intent import StandingProfile, parse_constraints
    from catalogue.intent.typed import strict_constraints
    from catalogue.query.storefront import Storefront

    profile = wiring.profile(settings)
    wanted = parse_constraints(strict_constraints(flags, profile, None))
    catalogue = wiring.catalogue(settings)
    catalogue.finish_embedding()
    return Storefront(catalogue, StandingProfile(profile)), wanted
