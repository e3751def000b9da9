"""The commands that read the catalogue back."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from catalogue.base.errors import InputError
from catalogue.model.target.reasons import State
from tollmap import wiring
from tollmap.cli.flags import AsJson, moment_ms, option, takes

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings


@takes("db")
def show(
    settings: "Settings",
    tool: Annotated[str, typer.Argument(help="A tool id from a plan, or a URL.", metavar="TOOL")],
    as_json: AsJson = False,
) -> None:
    """Show one capability's terms, health and history."""
    from tollmap.cli.render.history import dossier_view
    from tollmap.cli.render.terminal import console, print_json

    found = wiring.catalogue(settings).dossiers(tool)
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
        list[str] | None, option("--kind", "listed, price, payee, options, state, text or schema. Repeatable.", "KIND")
    ] = None,
    provider: Annotated[
        list[str] | None, option("--provider", "Only this provider or host. Repeatable.", "NAME")
    ] = None,
    alerts: Annotated[bool, option("--alerts", "Only a changed payee, a tenfold price or a breaking schema.")] = False,
    summary: Annotated[bool, option("--summary", "Print only what the changes come to.")] = False,
    as_json: AsJson = False,
) -> None:
    """List new APIs and changes of price, payee, options, state, text and schema, and sum them up."""
    from catalogue.base.clock import moment
    from catalogue.history.events import EventFilter, EventKind
    from catalogue.store.read.filters import targets_of_providers
    from tollmap.cli.render.history import event_table
    from tollmap.cli.render.terminal import console, print_json, when

    try:
        kinds = [EventKind(name.lower()) for name in _words(kind)]
    except ValueError:
        raise InputError(f"--kind must be one of {', '.join(EventKind)}.") from None
    catalogue = wiring.catalogue(settings)
    wanted = EventFilter(moment_ms(since, catalogue.clock()), kinds, _words(provider), alerts)
    for name in wanted.providers:
        if not catalogue.verdicts_where(targets_of_providers([name]), limit=1).verdicts:
            raise InputError(f"--provider: there is no provider or host {name}. `tollmap providers` lists them.")
    if as_json:
        print_json(catalogue.change_summary(wanted) if summary else catalogue.changes(wanted))
        return
    if not summary and (events := catalogue.changes(wanted).changes):
        console.print(event_table(events, with_urls=True), "")
    first, *rest = catalogue.change_summary(wanted).sentences
    console.print("\n  ".join([f"Since {when(moment(wanted.since))}: {first}", *rest]))


def _words(given: list[str] | None) -> list[str]:
    return [word.strip() for words in given or () for word in words.split(",") if word.strip()]


@takes("db")
def providers(
    settings: "Settings",
    name: Annotated[str, typer.Argument(help="Only those whose name holds this.", metavar="[TEXT]")] = "",
    everyone: Annotated[bool, option("--all", "Also those with nothing admitted.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the providers, those with the most admitted APIs first."""
    from catalogue.query.records import Providers
    from tollmap.cli.render.terminal import console, print_json, table, when

    named = [one for one in wiring.catalogue(settings).providers() if name.strip().lower() in one.provider]
    shown = sorted((one for one in named if everyone or one.admitted), key=lambda one: -one.admitted)
    if as_json:
        print_json(Providers(providers=shown))
        return
    rows = table("Provider", "Admitted", "Targets", "First seen", "Last verified", right=("Admitted", "Targets"))
    for one in shown:
        rows.add_row(
            one.provider, f"{one.admitted:,}", f"{one.targets:,}", str(one.first_seen.date()), when(one.observed_at)
        )
    console.print(rows if shown else "No provider to show.")
    if hidden := len(named) - len(shown):
        console.print(f"{hidden:,} more have nothing admitted; --all shows them.")


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


@takes("db")
def export(
    settings: "Settings",
    state: Annotated[State | None, option("--state", "Only targets in this state.", case_sensitive=False)] = None,
    form: Annotated[
        Format, option("--format", "JSON Lines, or CSV for a spreadsheet.", case_sensitive=False)
    ] = Format.JSONL,
    as_json: Annotated[bool, option("--json", "Changes nothing: JSON Lines is the default.")] = False,
) -> None:
    """Print every target and its verdict, as JSON Lines or CSV."""
    from catalogue.base.jsontext import dump
    from catalogue.spreadsheet import write_csv

    catalogue = wiring.catalogue(settings)
    if form is Format.CSV:
        catalogue.finish_embedding()
        with open(sys.stdout.fileno(), "w", encoding="utf-8", errors="replace", newline="", closefd=False) as file:
            write_csv(catalogue.export_with_labels(state), catalogue.stored_topics(), file)
        return
    for verdict in catalogue.export(state):
        print(dump(verdict.model_dump(mode="json")))
