"""The resolve command, with a flag for each constraint."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from catalogue.base import limits
from catalogue.base.errors import InputError
from tollmap.cli import options, wallet_options
from tollmap.cli.options import option

if TYPE_CHECKING:
    from catalogue.intent.intent import Intent

Words = list[str] | None


def resolve(
    need: Annotated[Words, typer.Argument(help="What is needed, in plain words.", metavar="NEED")] = None,
    intent: Annotated[
        Path | None, option("--intent", "Read the whole intent from a JSON or TOML file.", "FILE")
    ] = None,
    profile: options.Profile = None,
    input_json: Annotated[str | None, option("--input", "The input, to check against each schema.", "JSON")] = None,
    limit: Annotated[int | None, option("--limit", "How many candidates to show.", "N")] = None,
    max_cost: Annotated[
        str | None, option("--max-cost", "Atomic units of --asset, or else millionths of a dollar.", "AMOUNT")
    ] = None,
    asset: Annotated[str | None, option("--asset", "Pay only in this token.", "ADDRESS")] = None,
    networks: Annotated[Words, option("--networks", "Pay only on these networks.", "CAIP2,...", "--network")] = None,
    schemes: Annotated[Words, option("--schemes", "exact, upto, batch-settlement.", "NAME,...", "--scheme")] = None,
    allowed_providers: Annotated[Words, option("--allowed-providers", "Only these providers.", "NAME,...")] = None,
    blocked_providers: Annotated[Words, option("--blocked-providers", "Never these providers.", "NAME,...")] = None,
    allowed_tools: Annotated[Words, option("--allowed-tools", "Only these tools.", "ID,...")] = None,
    blocked_tools: Annotated[Words, option("--blocked-tools", "Never these tools.", "ID,...")] = None,
    categories: Annotated[Words, option("--categories", "Only these categories.", "NAME,...", "--category")] = None,
    max_side_effects: Annotated[str | None, option("--max-side-effects", "none, read or write.", "CLASS")] = None,
    receipt_required: Annotated[bool, option("--receipt-required", "Only those that give a receipt.")] = False,
    evidence_required: Annotated[bool, option("--evidence-required", "Only those that give evidence.")] = False,
    evidence: Annotated[Words, option("--evidence", "Only those with each kind of evidence.", "KIND,...")] = None,
    required_freshness_ms: Annotated[
        int | None, option("--required-freshness-ms", "Verified this lately.", "MS")
    ] = None,
    max_latency_ms: Annotated[int | None, option("--max-latency-ms", "The most that p95 may be.", "MS")] = None,
    min_success_rate: Annotated[float | None, option("--min-success-rate", "From 0 to 1.", "RATE")] = None,
    stable_for_ms: Annotated[
        int | None, option("--require-stable-schema-for-ms", "Schemas unchanged for this long.", "MS")
    ] = None,
    max_breaking: Annotated[int | None, option("--max-breaking-changes-30d", "At most this many.", "N")] = None,
    include_external: Annotated[
        bool | None,
        option("--include-external/--no-include-external", "Consider what discovery found. On with a NEED."),
    ] = None,
    session: wallet_options.Session = "default",
    db: options.SpendingDb = None,
    model_dir: options.ModelFolder = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a plan: the APIs that meet a need within hard limits, best first."""
    from buyer.client.planning import affordable_plan
    from catalogue.intent.intent import under_profile
    from catalogue.intent.profile import load_profile
    from catalogue.model.plan import Resolution
    from catalogue.service import Catalogue
    from catalogue.store.database import StoreError
    from tollmap.cli.render import console, plan_view, print_json
    from tollmap.databases import open_catalogue, open_ledger

    constraints = {
        "maxCost": max_cost,
        "asset": asset,
        "networks": _split(networks),
        "schemes": _split(schemes),
        "allowedProviders": _split(allowed_providers),
        "blockedProviders": _split(blocked_providers),
        "allowedTools": _split(allowed_tools),
        "blockedTools": _split(blocked_tools),
        "categories": _split(categories),
        "maxSideEffects": max_side_effects,
        "receiptRequired": receipt_required or None,
        "evidenceRequired": _split(evidence) or evidence_required or None,
        "requiredFreshnessMs": required_freshness_ms,
        "maxLatencyMs": max_latency_ms,
        "minSuccessRate": min_success_rate,
        "requireStableSchemaForMs": stable_for_ms,
        "maxBreakingChanges30d": max_breaking,
        "includeExternal": include_external,
    }
    parsed = build_intent(" ".join(need or ()), intent, input_json, limit, constraints)
    parsed = under_profile(parsed, load_profile(profile) if profile else None)
    catalogue = Catalogue(open_catalogue(db), model_folder=model_dir)
    plan = affordable_plan(catalogue, parsed, open_ledger(db), session) if parsed.profile else catalogue.resolve(parsed)
    with suppress(StoreError):  # a catalogue that may only be read still gives plans
        catalogue.note_interest()
    if as_json:
        print_json(Resolution(plan=plan))
    else:
        console.print(plan_view(plan))


def _split(values: Words) -> Words:
    return [part for value in values for part in value.split(",") if part.strip()] if values else None


def build_intent(
    need: str, file: Path | None, input_json: str | None, limit: int | None, flags: dict[str, Any]
) -> "Intent":
    """A flag adds to an intent file, but never replaces what the file says."""
    from catalogue.base.jsontext import JsonError, parse_strict
    from catalogue.base.userfiles import read_document
    from catalogue.intent.intent import InvalidIntent, parse_intent

    if not need and not file:
        raise InputError('Say what is needed, as in `tollmap resolve "weather forecast"`, or pass --intent FILE.')
    document = read_document(file, limits.INTENT_BYTES) if file else {}
    if not isinstance(document, dict) or not isinstance(document.setdefault("constraints", {}), dict):
        raise InputError(f"{file}: an intent and its constraints must each be an object of keys and values")
    try:
        given = {"need": need or None, "input": input_json and parse_strict(input_json), "limit": limit}
    except JsonError as error:
        raise InputError(f"--input is not valid JSON: {error}") from None
    for section, additions in ((document, given), (document["constraints"], flags)):
        for key, value in additions.items():
            if value is not None and section.setdefault(key, value) != value:
                raise InputError(f"{key} is set both in {file} and on the command line; keep one.")
    if not file:
        document["constraints"].setdefault("includeExternal", True)
    try:
        return parse_intent(document)
    except InvalidIntent as error:
        raise InputError("\n".join(f"{file or 'invalid_intent'}: {fault}" for fault in error.faults)) from None
