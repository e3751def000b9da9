"""The check command."""

from typing import TYPE_CHECKING, Annotated

import typer

from tollmap.cli import assembly, options
from tollmap.cli.options import option
from tollmap.cli.setting_flags import DIALLING, takes

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings


@takes("db", "seeds", "timeout", *DIALLING)
def check(
    settings: "Settings",
    url: Annotated[str, typer.Argument(help="A paid route, or an origin for all of its routes.", metavar="URL")],
    method: Annotated[str | None, option("--method", "Its method. With none: GET, then POST.", "METHOD")] = None,
    body: Annotated[str | None, option("--body", "A sample body, sent if {} is refused as bad input.", "JSON")] = None,
    strict: Annotated[bool, option("--strict", "Exit 1 for a warning too.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Probe a route, or every route in an origin's manifests, storing nothing. Exits 1 unless all would be listed.

    It uses the blocks and samples of any --seeds, and compares with what the sources of --db say, if that exists.
    """
    import asyncio

    from crawler.check.origin import check_origin, passes
    from crawler.check.route import case_for, guard_for
    from crawler.check.route import check as check_route
    from crawler.seeds.loader import Seeds, load_seeds
    from tollmap.cli.render import show
    from tollmap.cli.render_verdicts import origin_view, verdict_card

    guard = guard_for(url, assembly.guard(settings))
    seeds = load_seeds(settings.seeds) if settings.seeds else Seeds()
    case = case_for(url, method, body, guard, seeds, assembly.existing_database(settings))
    if case.is_origin:
        site = asyncio.run(check_origin(case, guard, settings.timeout))
        show(site, origin_view(site, strict=strict), as_json)
        raise typer.Exit(0 if site.passes(strict=strict) else 1)
    verdict = asyncio.run(check_route(case, guard, settings.timeout))
    show(verdict, verdict_card(verdict, with_checklist=True), as_json)
    raise typer.Exit(0 if passes(verdict, strict=strict) else 1)
