"""The resolve command, with a flag for each constraint."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from catalogue.base import limits
from catalogue.base.errors import InputError
from tollmap import wiring
from tollmap.cli.flags import LEDGER, PLANNING, AsJson, PreferFlag, option, takes, takes_constraints

if TYPE_CHECKING:
    from catalogue.intent.intent import Intent
    from catalogue.intent.profile import Profile
    from tollmap.settings.fields import Settings


@takes(*LEDGER, "session", *PLANNING)
@takes_constraints
def resolve(
    settings: "Settings",
    constraints: dict[str, Any],
    need: Annotated[list[str] | None, typer.Argument(help="What is needed, in plain words.", metavar="NEED")] = None,
    intent: Annotated[
        Path | None, option("--intent", "Read the whole intent from a JSON or TOML file.", "FILE")
    ] = None,
    input_json: Annotated[str | None, option("--input", "The input, to check against each schema.", "JSON")] = None,
    limit: Annotated[int | None, option("--limit", "How many candidates to show.", "N")] = None,
    prefer: PreferFlag = None,
    as_json: AsJson = False,
) -> None:
    """Print a plan: the APIs that meet a need within hard limits, best first."""
    from buyer.client.ledger import under_budgets
    from catalogue.model.plan import Resolution
    from catalogue.store.db.database import StoreError
    from tollmap.cli.render.terminal import console, plan_view, print_json

    standing = wiring.profile(settings)
    asked = build_intent(
        " ".join(need or ()), intent, input_json, {"limit": limit, "prefer": prefer}, constraints, standing
    )
    catalogue = wiring.catalogue(settings)
    bound, notices = under_budgets(standing, wiring.ledger_opener(settings), catalogue.clock, settings.session).bind(
        asked
    )
    plan = catalogue.resolve(bound)
    plan.notices += notices
    with suppress(StoreError):  # a catalogue that may only be read still gives plans
        catalogue.note_interest()
    if as_json:
        print_json(Resolution(plan=plan))
    else:
        console.print(plan_view(plan))


def build_intent(
    need: str,
    file: Path | None,
    input_json: str | None,
    members: dict[str, Any],
    flags: dict[str, Any],
    standing: "Profile | None",
) -> "Intent":
    """A flag adds to an intent file, but never replaces what the file says. `flags` are its constraints."""
    from catalogue.base.jsontext import JsonError, parse_strict
    from catalogue.base.userfiles import read_document
    from catalogue.intent.typed import strict_constraints

    if not need and not file:
        raise InputError('Say what is needed, as in `tollmap resolve "weather forecast"`, or pass --intent FILE.')
    document = read_document(file, limits.INTENT_BYTES) if file else {}
    if not isinstance(document, dict) or not isinstance(document.setdefault("constraints", {}), dict):
        raise InputError(f"{file}: an intent and its constraints must each be an object of keys and values")
    try:
        given = {"need": need or None, "input": input_json and parse_strict(input_json)} | members
    except JsonError as error:
        raise InputError(f"--input is not valid JSON: {error}") from None
    _add(given, document, file)
    stated = _parsed(document, file)
    _add(strict_constraints(flags, stated.profile or standing, stated.constraints.asset), document["constraints"], file)
    if not file:
        document["constraints"].setdefault("includeExternal", True)
    return _parsed(document, file)


def _add(given: dict[str, Any], section: dict[str, Any], file: Path | None) -> None:
    for key, value in given.items():
        if value is None:
            continue
        if key in section and section[key] != value:
            raise InputError(f"{key} is set both in {file} and on the command line; keep one.")
        section[key] = value


def _parsed(document: dict[str, Any], file: Path | None) -> "Intent":
    from catalogue.intent.intent import InvalidIntent, parse_intent

    try:
        return parse_intent(document)
    except InvalidIntent as error:
        raise InputError("\n".join(f"{file or 'invalid_intent'}: {fault}" for fault in error.faults)) from None
