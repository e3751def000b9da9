"""The commands that spend, and those that account for it."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catalogue import limits
from catalogue.errors import InputError
from tollmap.cli import options, wallet_options
from tollmap.cli.options import option
from tollmap.cli.wallet_options import ask_on_terminal, wallet_from
from tollmap.settings import DEFAULT_DB

if TYPE_CHECKING:
    from buyer.client.purchaser import Purchaser
    from buyer.client.purchases import Purchase
    from tollmap.buying import Wallet

Server = Annotated[
    str | None, option("--server", "Use this service, with TOLLMAP_TOKEN. --db is then only the ledger.", "URL")
]


def purchaser_for(
    wallet: "Wallet", db: str, profile: Path | None, server: str | None, model_dir: Path | None = None
) -> "Purchaser":
    from buyer.client.purchaser import Purchaser
    from catalogue.resolve.policy import load_profile
    from catalogue.service import Catalogue
    from catalogue.store.database import Database

    database = Database(db, create=server is not None)
    holder = wallet.holder(database, load_profile(profile) if profile else None)
    return Purchaser(holder, wallet.service(server or Catalogue(database, model_folder=model_dir)))


def buy(
    need: Annotated[list[str] | None, typer.Argument(help="What is needed, in plain words.", metavar="NEED")] = None,
    tool: Annotated[str | None, option("--tool", "Buy from this tool, in place of a need.", "ID")] = None,
    intent: Annotated[
        Path | None, option("--intent", "Read the need, input and constraints from a file.", "FILE")
    ] = None,
    input_json: Annotated[str | None, option("--input", "The input to send.", "JSON")] = None,
    max_cost: Annotated[str | None, option("--max-cost", "Atomic units of the policy's unit.", "AMOUNT")] = None,
    key: Annotated[
        str | None, typer.Option("--idempotency-key", "--key", metavar="TEXT", help="The same key never pays twice.")
    ] = None,
    requote: Annotated[bool, option("--requote", "Plan afresh on the merchant's price for this input.")] = False,
    confirm: Annotated[bool, option("--confirm", "Ask before signing.")] = False,
    output: Annotated[Path | None, option("--output", "Write the merchant's answer to this new file.", "FILE")] = None,
    profile: options.Profile = None,
    keystore: wallet_options.Keystore = None,
    rpc: wallet_options.Rpc = None,
    enable_buying: wallet_options.EnableBuying = False,
    enable_network: wallet_options.EnableNetworks = None,
    confirmations: wallet_options.Confirmations = None,
    session: wallet_options.Session = "default",
    server: Server = None,
    db: options.Db = DEFAULT_DB,
    model_dir: options.ModelFolder = None,
    as_json: options.AsJson = False,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    """Pay for one call under a profile, and print the merchant's answer. Exits 1 unless it was delivered."""
    from buyer.client.choosing import Order
    from buyer.errors import BuyError
    from tollmap.cli.resolving import build_intent

    if bool(need or intent) == bool(tool):
        raise InputError("Give a need, or --tool ID, but not both.")
    if output and (output.exists() or not output.parent.is_dir()):
        raise InputError(f"--output must be a new file in a folder that exists, which {output} is not.")
    asked = build_intent(" ".join(need or ()) or tool or "", intent, input_json, None, {"maxCost": max_cost})
    if asked.profile:
        raise InputError("To buy, give the profile with --profile, not inside the intent.")
    paying = {"keystore": keystore, "enable_buying": enable_buying, "confirmations": confirmations, "session": session}
    wallet = wallet_from(
        rpc, enable_network, unsafe_allow_network, approve=ask_on_terminal if confirm else None, **paying
    )
    order = Order(None if tool else asked.need, tool, asked.input or {}, asked.constraints, requote)
    try:
        purchase = purchaser_for(wallet, db, profile, server, model_dir).buy(order, key)
    except BuyError as error:
        if as_json:
            print(json.dumps(error.shown(), indent=2))
        raise
    _deliver(purchase, output, as_json)


def _deliver(purchase: "Purchase", output: Path | None, as_json: bool) -> None:
    from tollmap.cli.render import inert

    if output:
        output.write_bytes(purchase.delivery.body)
    if as_json:
        print(json.dumps(purchase.shown(), indent=2))
        return
    print(f"{purchase.tool_id}: {purchase.paid_in_words}. Key {purchase.key}", file=sys.stderr)
    if not output and sys.stdout.isatty():
        print(inert(purchase.delivery.body.decode(errors="replace")))
    elif not output:
        sys.stdout.buffer.write(purchase.delivery.body)


def operations(
    operation: Annotated[str | None, typer.Argument(help="An id or key, to show one in full.", metavar="ID")] = None,
    limit: Annotated[int, option("--limit", "How many of the latest to list.", "N", min=1)] = 20,
    profile: options.Profile = None,
    rpc: wallet_options.Rpc = None,
    confirmations: wallet_options.Confirmations = None,
    server: Server = None,
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    """Show the profile's purchases. With --rpc, open ones are first settled from the chain."""
    from tollmap.cli.render import console, table, when

    purchaser = purchaser_for(wallet_from(rpc, None, confirmations=confirmations), db, profile, server)
    purchaser.watch()
    if operation:
        print(json.dumps(purchaser.purchase(operation).shown(), indent=2))
    elif as_json:
        print(json.dumps({"operations": [found.shown(with_body=False) for found in purchaser.latest(limit)]}, indent=2))
    else:
        rows = table("When", "Key", "Tool", "Payment", "Delivery")
        for found in purchaser.latest(limit):
            rows.add_row(when(found.steps[0].at), found.key, found.tool_id, found.paid_in_words, found.delivery.state)
        console.print(rows)


def spend(
    profile: options.Profile = None,
    rpc: wallet_options.Rpc = None,
    confirmations: wallet_options.Confirmations = None,
    session: wallet_options.Session = "default",
    server: Server = None,
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    """Show what is spent, held and left of each of the profile's budgets, in atomic units."""
    from tollmap.cli.render import console, table

    purchaser = purchaser_for(wallet_from(rpc, None, confirmations=confirmations, session=session), db, profile, server)
    purchaser.watch()
    budgets = purchaser.holder.ledger.usage()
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


def verify(
    file: Annotated[Path, typer.Argument(help="Evidence, or a purchase that holds it, as JSON.", metavar="FILE")],
    keys: Annotated[Path | None, option("--keys", "A saved /.well-known/tollmap-receipt-keys.", "FILE")] = None,
    db: Annotated[str, option("--db", "With no --keys, trust this catalogue's own keys.", "PATH|URL")] = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    """Check route evidence offline. Exits 1 unless a trusted key signed exactly this."""
    from pydantic import ValidationError

    from buyer import evidence
    from buyer.service.keys import Keys, published_keys
    from catalogue.jsontext import dig
    from catalogue.store.database import Database
    from catalogue.userfiles import read_document

    document = read_document(file, 2 * limits.PAID_BODY_BYTES)
    try:
        stated = evidence.Evidence.model_validate(dig(document, "evidence") or document)
        trusted = (
            Keys.model_validate(read_document(keys, limits.INTENT_BYTES)) if keys else published_keys(Database(db))
        )
    except ValidationError as error:
        raise InputError(
            f"{keys if error.title == 'Keys' else file} is not {error.title.lower()} as tollmap writes it."
        ) from None
    evidence.verify(stated, trusted.trusted)
    print(json.dumps({"valid": True, "signer": stated.signer}) if as_json else f"Valid, and signed by {stated.signer}.")
