"""The mandates command and its subcommands."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from catalogue.errors import InputError
from tollmap.cli import options, wallet_options
from tollmap.cli.options import option
from tollmap.cli.wallet_options import ask_on_terminal, wallet_from
from tollmap.settings import DEFAULT_DB, DEFAULT_PORT, set_up_process

if TYPE_CHECKING:
    from buyer.client.holder import Holder
    from buyer.mandates.book import Book
    from buyer.mandates.mandate import Mandate
    from tollmap.buying import Wallet

app = typer.Typer(help="Approve a service once, and hold its later runs inside that.", no_args_is_help=True)

Which = Annotated[str, typer.Argument(help="A mandate's id or key.", metavar="ID")]
Services = Annotated[Path, option("--services", "The registry of services.", "FILE")]
MaxGas = Annotated[int, option("--max-gas", "The most gas for one transaction.", "N", min=1)]
MaxFee = Annotated[int, option("--max-fee-gwei", "The most to pay for a unit of gas.", "N", min=1)]


def _holder(wallet: "Wallet", db: str, profile: Path | None, *, create: bool = False) -> "Holder":
    from catalogue.resolve.policy import load_profile
    from catalogue.store.database import Database

    if profile is None:
        raise InputError("Mandates belong to an agent, so give its --profile.")
    standing = load_profile(profile)
    return wallet.holder(Database(db, create=create), standing)


def _wallet(rpc: list[str] | None, enabled: list[str] | None, gas: int, gwei: int, **more: Any) -> "Wallet":
    from buyer.client.transactions import GasCap

    return wallet_from(rpc, enabled, gas_cap=GasCap(gas, gwei * 10**9), **more)


def _book(db: str, profile: Path | None) -> "Book":
    from buyer.mandates.book import Book

    return Book.of(_holder(wallet_from(None, None), db, profile))


def _report(mandate: "Mandate", now: int, as_json: bool) -> None:
    from buyer.mandates.summaries import usage_in_words

    words = f"{mandate.id} is {mandate.state(now)}. Used: {usage_in_words(mandate)}"
    print(json.dumps({"mandate": mandate.shown(now)}, indent=2) if as_json else words)


@app.command("run", help="Carry out an intent under a mandate that is already approved. It never asks.")
@app.command("approve", help="Carry out an intent, asking if it is a new mandate or a change.")
def accept(
    context: typer.Context,
    url: Annotated[str, typer.Argument(help="Where the service offers the intent.", metavar="URL")],
    services: Services,
    profile: options.Profile = None,
    keystore: wallet_options.Keystore = None,
    rpc: wallet_options.Rpc = None,
    enable_network: wallet_options.EnableNetworks = None,
    confirmations: wallet_options.Confirmations = None,
    session: wallet_options.Session = "default",
    max_gas: MaxGas = 1_000_000,
    max_fee_gwei: MaxFee = 100,
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
    unsafe_allow_network: options.UnsafeNetworks = None,
) -> None:
    from buyer.errors import BuyError
    from buyer.mandates.registry import load_registry
    from buyer.mandates.steward import Steward

    registry, approve = load_registry(services), ask_on_terminal if context.info_name == "approve" else None
    paying = {"keystore": keystore, "confirmations": confirmations, "session": session, "approve": approve}
    wallet = _wallet(rpc, enable_network, max_gas, max_fee_gwei, unsafe=unsafe_allow_network, **paying)
    steward = Steward(_holder(wallet, db, profile, create=True), registry, wallet.guard)
    try:
        mandate, run = steward.accept(url)
    except BuyError as error:
        if as_json:
            print(json.dumps(error.shown(), indent=2))
        raise
    if as_json:
        print(json.dumps({"mandate": mandate.shown(steward.book.now), "run": run and run.shown()}, indent=2))
    else:
        _report(mandate, steward.book.now, as_json)


@app.command("list")
def list_all(profile: options.Profile = None, db: options.Db = DEFAULT_DB, as_json: options.AsJson = False) -> None:
    """List the profile's mandates, newest first."""
    from buyer.mandates.summaries import day, usage_in_words
    from tollmap.cli.render import console, table

    book = _book(db, profile)
    if as_json:
        print(json.dumps({"mandates": [mandate.shown(book.now) for mandate in book.all()]}, indent=2))
        return
    rows = table("Id", "Key", "State", "Used", "Until")
    for one in book.all():
        rows.add_row(one.id, one.terms.key, one.state(book.now), usage_in_words(one), day(one.valid_until))
    console.print(rows if rows.row_count else "This agent has no mandates.")


@app.command("show")
def show(
    name: Which, profile: options.Profile = None, db: options.Db = DEFAULT_DB, as_json: options.AsJson = False
) -> None:
    """Show a mandate's terms, usage and runs."""
    from buyer.mandates.summaries import amount_in_words, day, in_words, quoted

    book = _book(db, profile)
    runs = book.runs(mandate := book.named(name))
    if as_json:
        print(json.dumps({"mandate": mandate.shown(book.now), "runs": [run.shown() for run in runs]}, indent=2))
        return
    _report(mandate, book.now, as_json)
    print(*in_words(mandate), sep="\n")
    for run in runs:
        charged = amount_in_words(mandate, run.charged)
        print(f"  {day(run.began)}  {run.status}  {charged}  {quoted(run.summary)}")


@app.command("change")
def change(
    name: Which,
    add_total: Annotated[int, typer.Option(metavar="N", help="Whole tokens to add to the total.")] = 0,
    add_calls: Annotated[int, typer.Option(metavar="N", help="Runs to add.")] = 0,
    add_days: Annotated[int, typer.Option(metavar="N", help="Days to add.")] = 0,
    per_run: Annotated[int | None, typer.Option(metavar="N", help="A higher limit for one run.")] = None,
    profile: options.Profile = None,
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    """Raise a mandate's limits, after asking."""
    from buyer.mandates.book import Book
    from buyer.mandates.steward import change_mandate
    from buyer.mandates.wire import Update, validated

    raised = {"add_total_okrw": add_total, "add_calls": add_calls, "add_days": add_days, "per_okrw": per_run}
    book = Book.of(holder := _holder(wallet_from(None, None, approve=ask_on_terminal), db, profile))
    _report(change_mandate(holder, book.named(name), validated(Update, raised)), book.now, as_json)


@app.command("release", help="Close a mandate that has served its purpose.")
@app.command("revoke", help="Withdraw a mandate. No further call is signed under it.")
def end(
    context: typer.Context,
    name: Which,
    profile: options.Profile = None,
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    book = _book(db, profile)
    how: Literal["revoked", "released"] = "revoked" if context.info_name == "revoke" else "released"
    _report(book.end(name, how), book.now, as_json)


@app.command("credential")
def credential(
    name: Which, profile: options.Profile = None, keystore: wallet_options.Keystore = None, db: options.Db = DEFAULT_DB
) -> None:
    """Print the secret with which a service charges this mandate."""
    from buyer.mandates.book import Book
    from buyer.mandates.credentials import Credential

    holder = _holder(wallet_from(None, None, keystore=keystore), db, profile)
    mandate = Book.of(holder).named(name)
    if mandate.wallet != holder.account.address.lower():
        raise InputError(f"That mandate is paid from {mandate.wallet}, which is not this wallet.")
    print(json.dumps({"mandate_id": mandate.id} | Credential.of(holder.account, mandate.id)._asdict(), indent=2))


@app.command("serve")
def serve(
    services: Services,
    profile: options.Profile = None,
    keystore: wallet_options.Keystore = None,
    rpc: wallet_options.Rpc = None,
    enable_network: wallet_options.EnableNetworks = None,
    confirmations: wallet_options.Confirmations = None,
    session: wallet_options.Session = "default",
    max_gas: MaxGas = 1_000_000,
    max_fee_gwei: MaxFee = 100,
    db: options.Db = DEFAULT_DB,
    host: options.Host = "127.0.0.1",
    port: options.Port = DEFAULT_PORT + 1,
) -> None:
    """Take merchants' charges, and finish interrupted runs."""
    from functools import partial

    from buyer.mandates.gateway import gateway
    from buyer.mandates.registry import load_registry
    from buyer.mandates.spender import Spender
    from tollmap.process import run_until_signalled
    from tollmap.server import listen, serve_until

    set_up_process(chatty=True)
    paying = {"keystore": keystore, "confirmations": confirmations, "session": session}
    holder = _holder(_wallet(rpc, enable_network, max_gas, max_fee_gwei, **paying), db, profile)
    run_until_signalled(partial(serve_until, gateway(Spender(holder, load_registry(services))), listen(host, port)))
