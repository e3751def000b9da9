"""Handing a paid answer to whoever ran the command."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import typer

from catalogue.base.errors import InputError, TollmapError

if TYPE_CHECKING:
    from buyer.client.context import ApprovalRequest
    from buyer.client.orders import Preview
    from buyer.client.purchases import Purchase

_MOST_BYTES_ON_A_TERMINAL = 256 * 1024
_TICKET_CHARS = 4_096


def require_new_file(output: Path | None) -> None:
    if output and (output.exists() or not output.parent.is_dir() or not os.access(output.parent, os.W_OK)):
        raise InputError(f"--output must be a new file in a folder that you can write to, which {output} is not.")


def save(purchase: "Purchase", output: Path) -> None:
    """The file appears only once it is whole."""
    try:
        with TemporaryDirectory(dir=output.parent, prefix=".tollmap-") as folder:
            draft = Path(folder, "answer")
            draft.write_bytes(purchase.delivery.body)
            draft.rename(output)
    except OSError as error:
        raise TollmapError(f"Cannot write {output}: {error.strerror}. {_where_it_is_kept(purchase)}") from None


def hand_over(purchase: "Purchase", output: Path | None, as_json: bool) -> None:
    """Whatever the merchant sent is handed over, even if it does not count as delivered."""
    try:
        _write_out(purchase, output, as_json)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit would fail to flush it again
        raise TollmapError(f"Cannot write the answer: {error.strerror}. {_where_it_is_kept(purchase)}") from None


def show_preview(preview: "Preview", as_json: bool) -> None:
    from tollmap.cli.render.terminal import inert, print_json

    if as_json:
        print_json(preview)
        return
    request, route = preview.request, preview.route
    lines = [*preview.notices, *map(str, preview.passed_over), f"{preview.tool_id}: {preview.description}"]
    lines.append(f"Would send {request.method} {request.url}")
    if request.body_type:
        lines.append(f"Body ({request.body_type}): {json.dumps(request.body, ensure_ascii=False)}")
    lines.append(f"Would pay {route.price} to {route.pay_to}")
    lines += [f"Caution: {caution.message}" for caution in preview.cautions]
    if preview.repeats:
        lines.append(f"But this repeats the purchase with key {preview.repeats}, so nothing more would be paid.")
    print(inert("\n".join(lines)))


def _write_out(purchase: "Purchase", output: Path | None, as_json: bool) -> None:
    from tollmap.cli.render.terminal import inert, when

    body = purchase.delivery.body
    if output and (body or not purchase.error):
        save(purchase, output)
    if as_json:
        problem = {"message": purchase.explanation, "fields": []} if purchase.error else {}
        print(json.dumps(purchase.shown() | problem, indent=2), flush=True)
        return
    notes = [*purchase.notices, *map(str, purchase.passed_over)]
    notes.append(f"{purchase.tool_id}: {purchase.paid_in_words}. Key {purchase.key}")
    notes += [f"Caution: {caution.message}" for caution in purchase.cautions]
    if purchase.delivery.state == "referred":
        notes.append(f"This is not the result: {purchase.delivery.note}.")
    if purchase.delivery.state != "delivered":
        notes += _other_answers(purchase)
    if receipt := purchase.receipt:
        notes.append(f"Receipt: {receipt.state} ({receipt.note or f'signed by {receipt.signer}'}).")
    if purchase.is_repeat:
        notes.append(f"This is the purchase of {when(purchase.steps[0].at)}. Nothing more was paid.")
    if location := purchase.delivery.headers.get("location"):
        notes.append(f"Location: {location}")
    print(inert("\n".join(notes)), file=sys.stderr)
    if body and not output:
        _print_body(purchase, body)


def _other_answers(purchase: "Purchase") -> list[str]:
    """Where there is no result, the ticket may be the only way to it."""
    delivery, notes = purchase.delivery, []
    if delivery.ticket and delivery.ticket.text and delivery.ticket.body != delivery.body:
        notes.append(f"Ticket: {delivery.ticket.text[:_TICKET_CHARS]}")
    if delivery.state == "referred" and delivery.result_url:
        notes.append(purchase.way_back)
    if delivery.others:
        notes.append(f"The merchant's other answers are shown by: tollmap operations {purchase.id}")
    return notes


def _print_body(purchase: "Purchase", body: bytes) -> None:
    from tollmap.cli.render.terminal import inert

    if not sys.stdout.isatty():
        sys.stdout.buffer.write(body)
        sys.stdout.buffer.flush()
    elif (text := purchase.delivery.text) is not None and len(body) <= _MOST_BYTES_ON_A_TERMINAL:
        print(inert(text), flush=True)
    else:
        kind = purchase.delivery.content_type or "data"
        print(f"The answer is {len(body):,} bytes of {kind}. {_where_it_is_kept(purchase)}", file=sys.stderr)


def _where_it_is_kept(purchase: "Purchase") -> str:
    return f"Save it with: tollmap operations {purchase.id} --output FILE"


@contextmanager
def explaining_interruption() -> Iterator[Callable[[str], None]]:
    """Yields a function to call with the purchase's key. Ctrl-C or SIGTERM then names it, and a second one kills."""
    keys: list[str] = []
    signals = (signal.SIGINT, signal.SIGTERM)

    def interrupt(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
        if keys:
            said = (
                f"\nInterrupted. The key is {keys[0]}. Run the same command again to get the answer without paying "
                "twice. An answer that is on its way is saved first, unless you press Ctrl-C again.\n"
            )
            os.write(sys.stderr.fileno(), said.encode())
        raise KeyboardInterrupt

    before = [signal.signal(number, interrupt) for number in signals]
    try:
        yield keys.append
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)


def ask_on_terminal(request: "ApprovalRequest") -> bool:
    from tollmap.cli.render.terminal import inert

    print(inert(request.summary), file=sys.stderr)
    try:
        return typer.confirm("Approve?", err=True)
    except typer.Abort:
        return False
