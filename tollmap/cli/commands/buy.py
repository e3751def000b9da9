"""The commands that spend, and those that account for it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catalogue.base import limits
from catalogue.base.errors import InputError
from tollmap import wiring
from tollmap.cli.flags import BUYING, LEDGER, PLANNING, SIGNING, WALLET, AsJson, PreferFlag, option, takes
from tollmap.cli.render import answers
from tollmap.cli.render.answers import ask_on_terminal
from tollmap.settings import DEFAULT_DB

if TYPE_CHECKING:
    from buyer.client.context import Approve
    from buyer.client.purchaser import Purchaser
    from tollmap.settings.fields import Settings

_PLAN_BYTES = 64 * limits.MIB

OutputFile = Annotated[Path | None, option("--output", "Write the merchant's answer to this new file.", "FILE")]


def _purchaser(settings: "Settings", approve: "Approve | None" = None, *, plans: bool = False) -> "Purchaser":
    from catalogue.query.catalogue import Catalogue
    from tollmap.databases import open_ledger

    wallet = wiring.wallet(settings, approve)
    standing = wiring.profile(settings)
    if server := wiring.server(settings):
        return wallet.purchaser(server, open_ledger(settings.db, create=True), standing)
    ledger = open_ledger(settings.db)
    # Looking at the ledger needs no catalogue, so it works from any folder.
    uses_catalogue = plans or settings.enable_buying or settings.db or Path(DEFAULT_DB).is_file()
    catalogue = wiring.catalogue(settings) if uses_catalogue else Catalogue(ledger)
    return wallet.purchaser(catalogue, ledger, standing)


@takes(*LEDGER, *WALLET, *BUYING, "session", "server", *PLANNING)
def buy(
    settings: "Settings",
    need: Annotated[list[str] | None, typer.Argument(help="What is needed, in plain words.", metavar="NEED")] = None,
    tool: Annotated[str | None, option("--tool", "Buy from this tool, in place of a need.", "ID")] = None,
    intent: Annotated[
        Path | None, option("--intent", "Read the need, input and constraints from a file.", "FILE")
    ] = None,
    plan: Annotated[
        Path | None, option("--plan", "Buy exactly what `resolve --json` or `buy --dry-run --json` saved.", "FILE")
    ] = None,
    input_json: Annotated[str | None, option("--input", "The input to send.", "JSON")] = None,
    max_cost: Annotated[str | None, option("--max-cost", "Dollars, as '$0.01', or atomic units.", "AMOUNT")] = None,
    prefer: PreferFlag = None,
    min_confidence: Annotated[
        float | None, option("--min-confidence", "The least confidence for a match to be bought.", "0..1")
    ] = None,
    key: Annotated[
        str | None, typer.Option("--idempotency-key", "--key", metavar="TEXT", help="The same key never pays twice.")
    ] = None,
    requote: Annotated[
        bool, option("--requote", "Take the merchant's price for this input, within the limits.")
    ] = False,
    accept_changes: Annotated[
        bool, option("--accept-changes", "Agree to a payee or a tenfold price that is less than a day old.")
    ] = False,
    confirm: Annotated[bool, option("--confirm", "Ask before the merchant is sent anything.")] = False,
    dry_run: Annotated[bool, option("--dry-run", "Show what would be sent and paid, and do neither.")] = False,
    output: OutputFile = None,
    as_json: AsJson = False,
) -> None:
    """Pay for one call under a profile, and print the merchant's answer. Exits 1 unless it was delivered."""
    from buyer.client.orders import Order, planned_order
    from buyer.errors import BuyError
    from catalogue.base.userfiles import read_document
    from tollmap.cli.commands.resolve import build_intent

    if [bool(need or intent), bool(tool), bool(plan)].count(True) != 1:
        raise InputError("Give a need, or --tool ID, or --plan FILE, but only one of them.")
    if plan and (input_json or max_cost or requote):
        raise InputError(
            "A plan fixes the input and the price, so --input, --max-cost and --requote cannot go with it."
        )
    answers.require_new_file(output)
    try:
        if plan:
            order = planned_order(read_document(plan, _PLAN_BYTES), accept_changes=accept_changes)
        else:
            words = " ".join(need or ()) or tool or ""
            asked = build_intent(
                words,
                intent,
                input_json,
                {"prefer": prefer},
                {"maxCost": max_cost, "minConfidence": min_confidence},
                wiring.profile(settings),
            )
            if asked.profile:
                raise InputError("To buy, give the profile with --profile, not inside the intent.")
            wanted = None if tool else asked.need
            order = Order(
                wanted, tool, asked.input or {}, asked.constraints, requote, accept_changes, prefer=asked.prefer
            )
        purchaser = _purchaser(settings, ask_on_terminal if confirm else None, plans=dry_run)
        if dry_run:
            answers.show_preview(purchaser.preview(order, key), as_json)
            return
        with answers.explaining_interruption() as on_key, purchaser.buying(order, key, on_key) as purchase:
            answers.hand_over(purchase, output, as_json)
    except BuyError as error:
        if as_json:
            print(json.dumps(error.shown(), indent=2))
        raise
    if purchase.error:
        raise BuyError(purchase.error, purchase.explanation)


@takes(*LEDGER, *SIGNING, "server")
def operations(
    settings: "Settings",
    operation: Annotated[str | None, typer.Argument(help="An id or key, to show one in full.", metavar="ID")] = None,
    limit: Annotated[int, option("--limit", "How many of the latest to list.", "N", min=1)] = 20,
    output: OutputFile = None,
    as_json: AsJson = False,
) -> None:
    """Show the profile's purchases. With --rpc, open ones are first settled from the chain."""
    from tollmap.cli.render.terminal import console, table, when

    if output and not operation:
        raise InputError("--output needs the id or key of one purchase.")
    answers.require_new_file(output)
    purchaser = _purchaser(settings)
    purchaser.watch()
    if operation and output:
        answers.save(purchaser.purchase(operation), output)
    elif operation:
        print(json.dumps(purchaser.purchase(operation).shown(), indent=2))
    elif as_json:
        print(json.dumps({"operations": [found.shown(with_body=False) for found in purchaser.latest(limit)]}, indent=2))
    else:
        rows = table("When", "Key", "Tool", "Payment", "Delivery")
        for found in purchaser.latest(limit):
            rows.add_row(when(found.steps[0].at), found.key, found.tool_id, found.paid_in_words, found.delivery.state)
        console.print(rows)


@takes(*LEDGER, *SIGNING, "session", "server")
def spend(
    settings: "Settings",
    as_json: AsJson = False,
) -> None:
    """Show what is spent, held and left of each of the profile's budgets, in atomic units."""
    from tollmap.cli.render.terminal import console, table

    purchaser = _purchaser(settings)
    purchaser.watch()
    budgets = purchaser.context.ledger.usage()
    if as_json:
        print(json.dumps({"budgets": [usage.model_dump() for usage in budgets]}, indent=2))
        return
    figures = ("Limit", "Spent", "Held", "Left")
    rows = table("Budget", "Window", *figures, right=figures)
    for usage in budgets:
        rows.add_row(
            f"{usage.scope} {usage.name or ''}", usage.window, usage.limit, usage.spent, usage.held, usage.left
        )
    console.print(rows if budgets else "The policy sets no budget.")


@takes("db")
def verify(
    settings: "Settings",
    file: Annotated[Path, typer.Argument(help="Evidence, or a purchase that holds it, as JSON.", metavar="FILE")],
    keys: Annotated[Path | None, option("--keys", "A saved /.well-known/tollmap-receipt-keys.", "FILE")] = None,
    as_json: AsJson = False,
) -> None:
    """Check route evidence and its receipt offline. Exits 1 unless a trusted key signed exactly what the file says.

    With no --keys, it trusts the keys of the catalogue in --db.
    """
    from pydantic import ValidationError

    from buyer import evidence
    from buyer.client.verifying import checked_receipt, require_agreement
    from catalogue.base.jsontext import dig
    from catalogue.base.userfiles import read_document
    from catalogue.query.records import Keys, Records

    document = read_document(file, 2 * limits.MOST_PAID_BODY_BYTES)
    try:
        stated = evidence.Evidence.model_validate(dig(document, "evidence") or document)
        if keys:
            trusted = Keys.model_validate(read_document(keys, limits.INTENT_BYTES))
        else:
            trusted = Records(wiring.database(settings)).receipt_keys()
    except ValidationError as error:
        raise InputError(
            f"{keys if error.title == 'Keys' else file} is not {error.title.lower()} as tollmap writes it."
        ) from None
    evidence.verify(stated, trusted.trusted, evidence.ROUTE if "requirements" in stated.values else evidence.EXECUTION)
    purchase = document if dig(document, "evidence") and len(document) > 1 else None
    if purchase:
        require_agreement(purchase, stated)
    receipt = checked_receipt(purchase, stated, trusted.trusted)
    payment = stated.values.get("payment")
    if as_json:
        found = {
            "valid": True,
            "signer": stated.signer,
            "payment": payment,
            "receiptSigner": receipt and receipt.signer,
        }
        print(json.dumps(found))
    else:
        about = f" Its receipt is signed by {receipt.signer}." if receipt else ""
        print(f"Valid, and signed by {stated.signer}. The payment is {payment}.{about}")
