"""The commands that say why a route is or is not listed: check asks the merchant, and why asks the catalogue."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from catalogue.base.errors import InputError
from tollmap import wiring
from tollmap.cli.flags import DIALLING, LEDGER, AsJson, option, takes, takes_constraints

if TYPE_CHECKING:
    from catalogue.intent.intent import Intent
    from catalogue.model.target.pasted import Pasted
    from catalogue.query.catalogue import Catalogue
    from catalogue.query.records import Verdicts
    from tollmap.settings.fields import Settings

_CARDS_SHOWN = 3
_PLACED = 10


@takes("db", "seeds", "timeout", *DIALLING)
def check(
    settings: "Settings",
    url: Annotated[str, typer.Argument(help="A paid route, or an origin for all of its routes.", metavar="URL")],
    method: Annotated[str | None, option("--method", "Its method. With none: GET, then POST.", "METHOD")] = None,
    body: Annotated[str | None, option("--body", "A sample body, sent if {} is refused as bad input.", "JSON")] = None,
    strict: Annotated[bool, option("--strict", "Exit 1 for a warning too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Probe a route, or every route in an origin's manifests, storing nothing. Exits 1 unless all would be listed.

    It uses the blocks and samples of any --seeds, and compares with what the sources of --db say, if that exists.
    """
    import asyncio

    from crawler.check.origin import check_origin, passes
    from crawler.check.route import case_for, guard_for
    from crawler.check.route import check as check_route
    from crawler.seeds.loader import Seeds, load_seeds
    from tollmap.cli.render.terminal import show
    from tollmap.cli.render.verdicts import origin_view, verdict_card

    guard = guard_for(url, wiring.guard(settings))
    seeds = load_seeds(settings.seeds) if settings.seeds else Seeds()
    case = case_for(url, method, body, guard, seeds, wiring.existing_database(settings))
    if case.is_origin:
        site = asyncio.run(check_origin(case, guard, settings.timeout))
        show(site, origin_view(site, strict=strict), as_json)
        raise typer.Exit(0 if site.passes(strict=strict) else 1)
    verdict = asyncio.run(check_route(case, guard, settings.timeout))
    show(verdict, verdict_card(verdict, with_checklist=True), as_json)
    raise typer.Exit(0 if passes(verdict, strict=strict) else 1)


@takes(*LEDGER, "model_dir")
@takes_constraints
def why(
    settings: "Settings",
    constraints: dict[str, Any],
    subject: Annotated[str, typer.Argument(help="A URL, or a host for all of its targets.", metavar="URL")],
    need: Annotated[
        str | None, option("--need", "Say where it stands for this need, under any limits given.", "TEXT")
    ] = None,
    input_json: Annotated[str | None, option("--input", "With --need, the input that an agent has.", "JSON")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the stored verdict on a URL and how to change it, or with --need, which gate or rival is ahead of it."""
    from catalogue.intent.intent import under_profile
    from catalogue.model.target.pasted import read_pasted
    from tollmap.cli.commands.resolve import build_intent
    from tollmap.cli.render.terminal import print_json

    if need is None and (constraints or input_json):
        print("Limits and --input count only with a need. Add --need TEXT.", file=sys.stderr)
    catalogue, pasted = wiring.catalogue(settings), read_pasted(subject)
    match = catalogue.match_for(pasted)
    page = catalogue.verdicts_where(match.targets, for_operator=True)
    if need is not None:
        standing = wiring.profile(settings)
        intent = under_profile(build_intent(need.strip() or " ", None, input_json, {}, constraints, standing), standing)
        _show_placings(catalogue, pasted, page, intent, as_json)
    elif as_json:
        print_json(page)
    else:
        if match.how in ("case", "similar"):
            print("That exact URL is not a target. The nearest that we know:\n")
        _show_verdicts(catalogue, pasted, page)


def _show_verdicts(catalogue: "Catalogue", pasted: "Pasted", page: "Verdicts") -> None:
    from catalogue.store.read.filters import targets_of_providers
    from tollmap.cli.render.terminal import console
    from tollmap.cli.render.verdicts import verdict_card, verdict_table

    if len(page.verdicts) > _CARDS_SHOWN:
        console.print(verdict_table(page.verdicts))
    elif page.verdicts:
        prospects = catalogue.prospects(page.verdicts)
        console.print(*(verdict_card(one, prospect=prospects[one.tool_id].message) for one in page.verdicts))
    else:
        console.print(
            "No source has nominated it, or its provider is at its cap of targets."
            " Try it with `tollmap check URL`, then list it or add it to the seeds."
        )
        provider = pasted.address.domain
        if others := catalogue.count(targets_of_providers([provider])):
            console.print(f"We know {others:,} other routes of its provider: tollmap why {provider}")


def _show_placings(catalogue: "Catalogue", pasted: "Pasted", page: "Verdicts", intent: "Intent", as_json: bool) -> None:
    import json

    from catalogue.model.target.reasons import State
    from tollmap.cli.render.terminal import console
    from tollmap.cli.render.verdicts import placing_view

    admitted = [verdict for verdict in page.verdicts if verdict.state is State.ADMITTED]
    if len(admitted) > _PLACED:
        raise InputError(f"That is {len(admitted):,} APIs. Give one route's URL with --need.")
    placings = [(verdict, placed) for verdict in admitted if (placed := catalogue.placing(intent, verdict.tool_id))]
    if as_json:
        shown = page.model_dump(mode="json") | {"placings": [placed.model_dump(mode="json") for _, placed in placings]}
        print(json.dumps(shown, indent=2))
    elif placings:
        console.print(*(placing_view(verdict, placed) for verdict, placed in placings))
    else:
        console.print("It is not listed, so it is in no plan.\n")
        _show_verdicts(catalogue, pasted, page)
