"""Ending a mandate: in the book at once, and then on the chain, where its contracts may still have an allowance."""

import logging

from buyer.client.context import BuyerContext
from buyer.errors import BuyError, BuyErrorCode
from buyer.mandates.book import Book, stored
from buyer.mandates.mandate import Ending, Mandate
from buyer.mandates.runner import Runner, clearing_calls
from buyer.mandates.runs import Run
from catalogue.base.errors import InputError

log = logging.getLogger(__name__)


def end_mandate(context: BuyerContext, name: str, how: Ending) -> Mandate:
    """Returns once the chain shows no allowance. If it raises ALLOWANCE_REMAINS, the mandate has still ended."""
    book = Book.of(context)
    mandate = book.end(name, how)
    try:
        _zero_allowances(context, book, mandate)
    except (BuyError, InputError) as error:
        why = error.message if isinstance(error, BuyError) else str(error)
        raise BuyError(
            BuyErrorCode.ALLOWANCE_REMAINS,
            f"{mandate.id} is {mandate.ended}, but its allowances are not known to be zero, so its contracts may "
            f"still draw tokens. {why} To zero them, run `tollmap mandates revoke {mandate.id}` "
            "with the wallet's key and --rpc.",
        ) from None
    return book.named(mandate.id)


def withdraw_left_allowances(context: BuyerContext) -> None:
    """Closes the interrupted runs that can no longer go on. It sends only zero approvals, and so never pays."""
    book = Book.of(context)
    for run in book.journal.find(is_open=True):
        with context.database.read() as connection:
            mandate = stored(connection, run.owner)
        if not run.why_ended(mandate, book.now):
            continue
        try:
            _close(context, book, run)
        except (BuyError, InputError) as error:
            advice = f"Run this again, or `tollmap mandates revoke {mandate.id}`, with the wallet's key and --rpc."
            log.warning("An interrupted run may have left an allowance. %s %s", error, advice)


def _close(context: BuyerContext, book: Book, run: Run) -> None:
    """Leaves the run alone if it is another wallet's, or if another process is at it."""
    if context.signer.address.lower() != run.wallet:
        return
    sender = context.sender(run.network)
    with sender.alone(context.database, wait=False) as alone:
        if alone and (current := book.journal.by_key(run.owner, run.key)) and current.is_open:
            Runner(sender, book.journal, context.ledger).finish(current)


def _zero_allowances(context: BuyerContext, book: Book, mandate: Mandate) -> None:
    """The key is needed only if there is something to send."""
    chain = context.networks.reading(mandate.network)
    if not book.has_unfinished_run(mandate) and not clearing_calls(chain, mandate):
        return
    if context.signer.address.lower() != mandate.wallet:
        raise InputError(f"It is paid from {mandate.wallet}, which is not this wallet.")
    runner = Runner(context.sender(mandate.network), book.journal, context.ledger)
    with runner.sender.alone(context.database):
        runner.finish_open()
        if clearing_calls(chain, mandate):
            book.journal.write(Run.only_clearing(mandate), "reserved")
            runner.finish_open()
