"""The commands that read the catalogue back."""

from typing import TYPE_CHECKING, Annotated

import typer

from catalogue.base.errors import InputError
from catalogue.model.reasons import State
from tollmap.cli import assembly, options
from tollmap.cli.options import option
from tollmap.cli.setting_flags import takes

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings

_CARDS_SHOWN = 3


@takes("db")
def why(
    settings: "Settings",
    subject: Annotated[str, typer.Argument(help="A URL, or a host for all of its targets.", metavar="URL")],
    as_json: options.AsJson = False,
) -> None:
    """Show the stored verdict on a URL, and how to change it."""
    from tollmap.cli.render import console, print_json, verdict_card, verdict_table

    page = assembly.catalogue(settings).verdicts(subject, for_operator=True)
    verdicts = page.verdicts
    if as_json:
        print_json(page)
    elif not verdicts:
        console.print(
            "No source has nominated it, or its provider is at its cap of targets."
            " Try it with `tollmap check URL`, then list it or add it to the seeds."
        )
    elif len(verdicts) > _CARDS_SHOWN:
        console.print(verdict_table(verdicts))
    else:
        console.print(*map(verdict_card, verdicts))


@takes("db")
def show(
    settings: "Settings",
    tool: Annotated[str, typer.Argument(help="A tool id from a plan, or a URL.", metavar="TOOL")],
    as_json: options.AsJson = False,
) -> None:
    """Show one capability's terms, health and history."""
    from tollmap.cli.render import console, print_json
    from tollmap.cli.render_history import dossier_view

    found = assembly.catalogue(settings).dossiers(tool)
    if not found:
        raise InputError(f"There is no tool {tool}. Take an id from `tollmap resolve`, or give the URL.")
    if len(found) > 1:
        raise InputError(f"That is several tools; name one of {', '.join(dossier.tool_id for dossier in found)}")
    if as_json:
        print_json(found[0])
    else:
        console.print(dossier_view(found[0]))


@takes("db")
def changes(
    settings: "Settings",
    since: Annotated[str, option("--since", "How far back, such as 24h or 7d; or an ISO date.", "TIME")] = "24h",
    kind: Annotated[
        list[str] | None, option("--kind", "price, payee, options, state, text or schema. Repeatable.", "KIND")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """List changes of price, payee, options, state, text and schema."""
    from catalogue.history.events import EventKind
    from tollmap.cli.render import console, print_json
    from tollmap.cli.render_history import event_table

    try:
        kinds = [EventKind(name.strip().lower()) for names in kind or () for name in names.split(",")]
    except ValueError:
        raise InputError(f"--kind must be one of {', '.join(EventKind)}.") from None
    catalogue = assembly.catalogue(settings)
    found = catalogue.changes(since=options.moment_ms(since, catalogue.clock()), kinds=kinds)
    if as_json:
        print_json(found)
    else:
        console.print(event_table(found.changes, with_urls=True) if found.changes else "No changes.")


@takes("db")
def export(
    settings: "Settings",
    state: Annotated[State | None, option("--state", "Only targets in this state.", case_sensitive=False)] = None,
    as_json: Annotated[bool, option("--json", "Changes nothing: the output is always JSON Lines.")] = False,
) -> None:
    """Print every target and its verdict as JSON Lines."""
    from catalogue.base.jsontext import dump

    for verdict in assembly.catalogue(settings).export(state):
        print(dump(verdict.model_dump(mode="json")))
