"""The commands that read the catalogue back."""

from typing import Annotated

import typer

from catalogue.base.errors import InputError
from catalogue.model.reasons import State
from tollmap.cli import options
from tollmap.cli.options import option
from tollmap.settings import DEFAULT_DB

_CARDS_SHOWN = 3


def why(
    subject: Annotated[str, typer.Argument(help="A URL, or a host for all of its targets.", metavar="URL")],
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    """Show the stored verdict on a URL, and how to change it."""
    from catalogue.service import Catalogue
    from catalogue.store.database import Database
    from tollmap.cli.render import console, print_json, verdict_card, verdict_table

    page = Catalogue(Database(db)).verdicts(subject)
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


def show(
    tool: Annotated[str, typer.Argument(help="A tool id from a plan, or a URL.", metavar="TOOL")],
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    """Show one capability's terms, health and history."""
    from catalogue.service import Catalogue
    from catalogue.store.database import Database
    from tollmap.cli.render import console, print_json
    from tollmap.cli.render_history import dossier_view

    found = Catalogue(Database(db)).dossiers(tool)
    if not found:
        raise InputError(f"There is no tool {tool}. Take an id from `tollmap resolve`, or give the URL.")
    if len(found) > 1:
        raise InputError(f"That is several tools; name one of {', '.join(dossier.tool_id for dossier in found)}")
    if as_json:
        print_json(found[0])
    else:
        console.print(dossier_view(found[0]))


def changes(
    since: Annotated[str, option("--since", "How far back, such as 24h or 7d; or an ISO date.", "TIME")] = "24h",
    kind: Annotated[
        list[str] | None, option("--kind", "price, payee, options, state, text or schema. Repeatable.", "KIND")
    ] = None,
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    """List changes of price, payee, options, state, text and schema."""
    from catalogue.history.events import EventKind
    from catalogue.service import Catalogue
    from catalogue.store.database import Database
    from tollmap.cli.render import console, print_json
    from tollmap.cli.render_history import event_table

    try:
        kinds = [EventKind(name.strip().lower()) for names in kind or () for name in names.split(",")]
    except ValueError:
        raise InputError(f"--kind must be one of {', '.join(EventKind)}.") from None
    catalogue = Catalogue(Database(db))
    found = catalogue.changes(since=options.moment_ms(since, catalogue.clock()), kinds=kinds)
    if as_json:
        print_json(found)
    else:
        console.print(event_table(found.changes, with_urls=True) if found.changes else "No changes.")


def export(
    state: Annotated[State | None, option("--state", "Only targets in this state.", case_sensitive=False)] = None,
    db: options.Db = DEFAULT_DB,
    as_json: Annotated[bool, option("--json", "Changes nothing: the output is always JSON Lines.")] = False,
) -> None:
    """Print every target and its verdict as JSON Lines."""
    from catalogue.base.jsontext import dump
    from catalogue.service import Catalogue
    from catalogue.store.database import Database

    for verdict in Catalogue(Database(db)).export(state):
        print(dump(verdict.model_dump(mode="json")))
