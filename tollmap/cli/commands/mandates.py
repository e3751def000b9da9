"""The mandates command and its subcommands."""

import json
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catalogue.base.errors import InputError
from tollmap.cli.flags import DIALLING, LEDGER, SIGNING, WALLET, AsJson, Command, takes
from tollmap.cli.render.answers import ask_on_terminal
from tollmap.settings import DEFAULT_PORT, set_up_process
from tollmap.wiring import guard, profile, wallet

if TYPE_CHECKING:
    from buyer.client.context import Approve, BuyerContext
    from buyer.mandates.approver import Accepted
    from buyer.mandates.book import Book
    from buyer.mandates.mandate import Ending, Mandate
    from tollmap.settings.fields import Settings

app = typer.Typer(help="Approve a service once, and hold its later runs inside that.", no_args_is_help=True)

Which = Annotated[str, typer.Argument(help="A mandate's id or key.", metavar="ID")]


def _context(settings: "Settings", approve: "Approve | None" = None, *, create: bool = False) -> "BuyerContext":
    from tollmap.databases import open_ledger

    standing = profile(settings)
    if standing is None:
        raise InputError("Mandates belong to an agent, so give its --profile.")
    return wallet(settings, approve).context(open_ledger(settings.db, create=create), standing)


def _reconciled_book(settings: "Settings") -> "Book":
    from buyer.mandates.book import Book
    from buyer.mandates.ending import withdraw_left_allowances

    context = _context(settings)
    withdraw_left_allowances(context)
    return Book.of(context)


def _services(settings: "Settings") -> Path:
    if settings.services is None:
        raise InputError("Give the registry of services with --services FILE.")
    return settings.services


def _tokens(flag: str, text: str) -> Fraction:
    from buyer.mandates.wire import parse_tokens

    try:
        return parse_tokens(text)
    except ValueError:
        raise InputError(f"{flag} must be a number of tokens, such as 3 or 0.25.") from None


@contextmanager
def _on_ctrl_c(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(f"Interrupted. {advice}", file=sys.stderr)
        raise typer.Exit(128 + signal.SIGINT) from None


@contextmanager
def _refusal_as_json(as_json: bool) -> Iterator[None]:
    from buyer.errors import BuyError

    try:
        yield
    except BuyError as error:
        if as_json:
            print(json.dumps(error.shown(), indent=2))
        raise


def _report(book: "Book", mandate: "Mandate", as_json: bool) -> None:
    from buyer.mandates.summaries import usage_in_words

    words = f"{mandate.id} is {mandate.state(book.now)}. Used: {usage_in_words(mandate)}"
    print(json.dumps({"mandate": book.shown(mandate)}, indent=2) if as_json else words)


def _report_outcome(book: "Book", accepted: "Accepted", as_json: bool) -> None:
    from buyer.mandates.summaries import atomic_tokens, quoted
    from tollmap.cli.render.terminal import inert

    (mandate, run), error = accepted, accepted.error
    if as_json:
        shown = error.shown() if error else {"mandate": book.shown(mandate), "run": run and run.shown()}
        print(json.dumps(shown, indent=2))
    elif run is None or not run.is_open:
        if run:
            print(f"{quoted(run.summary)} {run.status}, and was charged {atomic_tokens(mandate, run.charged)}.")
        _report(book, mandate, as_json)
    if error:
        print(f"error: {inert(str(error))}", file=sys.stderr)
    sys.stdout.flush()


def _warn_of_unfinished_runs(book: "Book", mandates: list["Mandate"]) -> None:
    for mandate in filter(book.has_unfinished_run, mandates):
        print(
            f"{mandate.id} has an unfinished run, which counts as used and may hold an allowance. "
            f"Repeat its command to finish it, or end the mandate with `tollmap mandates revoke {mandate.id}`.",
            file=sys.stderr,
        )


@app.command("run", cls=Command, help="Carry out an intent under a mandate that is already approved. It never asks.")
@app.command("approve", cls=Command, help="Carry out an intent, asking if it is a new mandate or a change.")
@takes("services", *LEDGER, *SIGNING, "session", *DIALLING)
def accept(
    settings: "Settings",
    invoked: typer.Context,
    url: Annotated[str, typer.Argument(help="Where the service offers the intent.", metavar="URL")],
    as_json: AsJson = False,
) -> None:
    advice = "Run the same command again to finish: nothing is paid twice. To stop for good, revoke the mandate."
    with _on_ctrl_c(advice), _refusal_as_json(as_json):
        from buyer.mandates.approver import MandateApprover
        from buyer.mandates.registry import load_registry

        settings.require_fit_for_spending()
        registry = load_registry(_services(settings))
        approve = ask_on_terminal if invoked.info_name == "approve" else None
        approver = MandateApprover(_context(settings, approve, create=True), registry, guard(settings))
        with approver.accepting(url) as accepted:
            _report_outcome(approver.book, accepted, as_json)
            # The user has the outcome, so a repeat will be a new run, and the advice above would be false.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    if accepted.error:
        raise typer.Exit(1)


@app.command("list", cls=Command)
@takes(*LEDGER, *SIGNING)
def list_all(settings: "Settings", as_json: AsJson = False) -> None:
    """List the profile's mandates, newest first."""
    from buyer.mandates.summaries import day, usage_in_words
    from tollmap.cli.render.terminal import console, table

    book = _reconciled_book(settings)
    _warn_of_unfinished_runs(book, book.all())
    if as_json:
        print(json.dumps({"mandates": [book.shown(mandate) for mandate in book.all()]}, indent=2))
        return
    rows = table("Id", "Key", "State", "Used", "Until")
    for one in book.all():
        rows.add_row(one.id, one.terms.key, one.state(book.now), usage_in_words(one), day(one.valid_until))
    console.print(rows if rows.row_count else "This agent has no mandates.")


@app.command("show", cls=Command)
@takes(*LEDGER, *SIGNING)
def show(settings: "Settings", name: Which, as_json: AsJson = False) -> None:
    """Show a mandate's terms, usage and runs."""
    from buyer.mandates.summaries import amount_in_words, day, in_words, quoted

    book = _reconciled_book(settings)
    runs = book.runs(mandate := book.named(name))
    _warn_of_unfinished_runs(book, [mandate])
    if as_json:
        print(json.dumps({"mandate": book.shown(mandate), "runs": [run.shown() for run in runs]}, indent=2))
        return
    _report(book, mandate, as_json)
    print(*in_words(mandate), sep="\n")
    for run in runs:
        charged = amount_in_words(mandate, run.charged)
        print(f"  {day(run.began)}  {run.status}  {charged}  {quoted(run.summary)}")


@app.command("change", cls=Command)
@takes(*LEDGER)
def change(
    settings: "Settings",
    name: Which,
    add_total: Annotated[str, typer.Option(metavar="TOKENS", help="Tokens to add to the total, such as 0.25.")] = "0",
    add_calls: Annotated[int, typer.Option(metavar="N", help="Runs to add.")] = 0,
    add_days: Annotated[int, typer.Option(metavar="N", help="Days to add.")] = 0,
    per_run: Annotated[str | None, typer.Option(metavar="TOKENS", help="A higher limit for one run.")] = None,
    as_json: AsJson = False,
) -> None:
    """Raise a mandate's limits, after asking."""
    from buyer.mandates.approver import change_mandate
    from buyer.mandates.book import Book
    from buyer.mandates.wire import Update, validated

    raised = {
        "add_total_okrw": _tokens("--add-total", add_total),
        "add_calls": add_calls,
        "add_days": add_days,
        "per_okrw": None if per_run is None else _tokens("--per-run", per_run),
    }
    context = _context(settings, ask_on_terminal)
    book = Book.of(context)
    _report(book, change_mandate(context, book.named(name), validated(Update, raised)), as_json)


@app.command("release", cls=Command, help="Close a mandate that has served its purpose, and zero its allowances.")
@app.command(
    "revoke",
    cls=Command,
    help="Withdraw a mandate, and zero its allowances. Exits 1 unless the chain shows them at zero.",
)
@takes(*LEDGER, *SIGNING)
def end(
    settings: "Settings",
    invoked: typer.Context,
    name: Which,
    as_json: AsJson = False,
) -> None:
    advice = "The mandate or its allowances may still stand. Run the same command again."
    with _on_ctrl_c(advice), _refusal_as_json(as_json):
        from buyer.mandates.book import Book
        from buyer.mandates.ending import end_mandate

        how: Ending = "revoked" if invoked.info_name == "revoke" else "released"
        context = _context(settings)
        _report(Book.of(context), end_mandate(context, name, how), as_json)
        if not as_json:
            print("Its contracts have no allowance.")


@app.command("credential", cls=Command)
@takes(*LEDGER, *WALLET)
def credential(
    settings: "Settings",
    name: Which,
) -> None:
    """Print the secret with which a service charges this mandate."""
    from buyer.mandates.book import Book
    from buyer.mandates.credentials import Credential

    context = _context(settings)
    mandate = Book.of(context).named(name)
    print(json.dumps({"mandate_id": mandate.id} | Credential.of(context.signer, mandate)._asdict(), indent=2))


@app.command("serve", cls=Command)
@takes("services", *LEDGER, *SIGNING, "session", "host", "port", port=DEFAULT_PORT + 1)
def serve(
    settings: "Settings",
) -> None:
    """Take merchants' charges, and finish interrupted runs."""
    from functools import partial

    from buyer.mandates.registry import load_registry
    from buyer.mandates.spender import Spender
    from tollmap.process import run_until_signalled
    from tollmap.serve.api.mandates import gateway
    from tollmap.serve.server import listen, serve_until

    set_up_process(chatty=True)
    settings.require_fit_for_spending()
    registry = load_registry(_services(settings))
    spender = Spender(_context(settings), registry)
    run_until_signalled(partial(serve_until, gateway(spender), listen(settings.host, settings.port)))
