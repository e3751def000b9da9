"""The MCP tools that need a wallet or its ledger. Only the owner may raise a limit or approve a mandate."""

from itertools import islice

from mcp import types
from pydantic import Field

from buyer.client.caller import hand_to_caller
from buyer.client.ledger import Ledger
from buyer.client.orders import Order, Preview
from buyer.client.purchaser import Purchaser
from buyer.client.purchases import Purchase
from buyer.client.reports import SET_ASIDE_DAYS
from buyer.journal import Journal
from buyer.mandates.book import Book
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.base.wire import Strict
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import JsonInput, Prefer
from catalogue.store.db.database import Database
from tollmap.mcp.server import agreed_terms
from tollmap.mcp.tools import Nothing, Told, Tool, ToolAnswer

_OUTPUT_CHARS = 50_000
_HEADERS, _HEADER_CHARS = 30, 4_096
_MANDATES_SHOWN = 50
_PURCHASES_SHOWN = 10


class Buy(Strict):
    need: str | None = Field(None, description="Give this or toolId.")
    tool_id: str | None = None
    input: JsonInput = None
    constraints: Constraints = Field(default_factory=Constraints)
    prefer: Prefer = "match"
    dry_run: bool = Field(False, description="Show what would be sent and paid, and do neither.")
    requote: bool = Field(False, description="Accept the merchant's price for this input, within the limits.")
    idempotency_key: str | None = Field(
        None, description="Repeat a key to get that purchase again without paying twice."
    )


class Bought(Told):
    tool_id: str
    key: str | None = None
    would_pay: str | None = None
    paid: str | None = None
    budget_left: str | None = None
    error: str | None = None
    delivery: str | None = None
    status: int | None = None
    payment: Json | None = None
    receipt: Json | None = None
    origin: str | None = None
    external: Json | None = None
    is_repeat: bool | None = None
    is_cut: bool | None = None
    next_offset: int | None = Field(None, description="For tollmap_answer.")
    cautions: list[Json] | None = None
    passed_over: list[Json] | None = None
    untrusted: Json


class Rest(Strict):
    key: str
    offset: int = Field(0, ge=0)


class Part(Told):
    length: int
    next_offset: int | None = None
    untrusted: Json


class Complaint(Strict):
    key: str
    reason: str = Field(min_length=1, max_length=500)


class Reported(Told):
    tool_id: str
    set_aside_days: int


class Mandates(Told):
    mandates: list[Json]
    total: int


def buying_tools(purchaser: Purchaser) -> list[Tool]:
    """No argument accepts changed terms, since only the owner may."""
    purchaser.require_ready()
    context = purchaser.context

    def buy(asked: Buy) -> ToolAnswer:
        if bool(asked.need) == bool(asked.tool_id):
            raise InputError("Give either need or toolId.")
        order = Order(
            asked.need, asked.tool_id, asked.input or {}, asked.constraints, asked.requote, prefer=asked.prefer
        )
        if asked.dry_run:
            # It signs nothing, so it shows the cautions in place of asking about them.
            preview = purchaser.preview(order._replace(accept_changes=True), asked.idempotency_key)
            return ToolAnswer(_previewed(preview, context.ledger))
        with purchaser.buying(order._replace(agreed=agreed_terms.get()), asked.idempotency_key) as purchase:
            hand_to_caller(purchase)
            return _answer(purchase, context.ledger)

    def read_on(asked: Rest) -> ToolAnswer:
        purchase = purchaser.purchase(asked.key)
        text = purchase.delivery.text
        if text is None:
            return ToolAnswer(Part(length=0, untrusted={"output": ""}), [_attachment(purchase)])
        if asked.offset > len(text):
            raise InputError(f"That answer has only {len(text):,} characters.")
        said = {"output": text[asked.offset : asked.offset + _OUTPUT_CHARS]}
        return ToolAnswer(Part(length=len(text), next_offset=_next_offset(text, asked.offset), untrusted=said))

    def report(asked: Complaint) -> Reported:
        purchase = purchaser.purchase(asked.key)
        context.ledger.reports.add(purchase.id, purchase.tool_id, asked.reason)
        return Reported(tool_id=purchase.tool_id, set_aside_days=SET_ASIDE_DAYS)

    paying = f"Pay for one call from the wallet {context.signer.address}, within the policy."
    reading = "Read on in a paid answer that was cut, from its nextOffset. Costs nothing."
    reporting = (
        "Say that a purchase's answer was useless. Your plans then leave that API out, so ask again for a rival."
    )
    return [
        Tool(
            "tollmap_buy", "Buy a call", paying, Buy, Bought, buy, read_only=False, spends=True, profile=context.profile
        ),
        Tool("tollmap_answer", "Read a paid answer", reading, Rest, Part, read_on),
        Tool("tollmap_report", "Report a useless answer", reporting, Complaint, Reported, report, read_only=False),
    ]


def _previewed(preview: Preview, ledger: Ledger) -> Bought:
    said = {"description": preview.description, "request": preview.request.model_dump(exclude_none=True)}
    return Bought(
        tool_id=preview.tool_id,
        key=preview.repeats,
        would_pay="nothing, since it repeats a purchase" if preview.repeats else preview.route.price,
        budget_left=ledger.left_in_words(),
        untrusted=said | _notices(preview),
        **_on_the_way(preview),
    )


def _answer(purchase: Purchase, ledger: Ledger) -> ToolAnswer:
    """Text goes in the result, and anything else is attached whole."""
    delivery, text = purchase.delivery, purchase.delivery.text
    headers = {name: value[:_HEADER_CHARS] for name, value in islice(delivery.headers.items(), _HEADERS)}
    said: Json = {"output": (text or "")[:_OUTPUT_CHARS], "contentType": delivery.content_type, "headers": headers}
    if purchase.error:
        said["why"] = purchase.explanation
    if delivery.ticket:
        said |= {"ticket": (delivery.ticket.text or "")[:_HEADER_CHARS], "resultUrl": delivery.result_url}
    next_offset = _next_offset(text or "", 0)
    told = Bought(
        **purchase.model_dump(include={"key", "tool_id", "origin", "external", "is_repeat", "error"}),
        **_on_the_way(purchase),
        paid=purchase.paid_in_words,
        budget_left=ledger.left_in_words(),
        payment=purchase.payment.model_dump(include={"state", "charged", "transaction"}, exclude_none=True),
        receipt=purchase.receipt and purchase.receipt.model_dump(include={"state", "note"}, exclude_none=True),
        delivery=delivery.state,
        status=delivery.status,
        is_cut=next_offset is not None,
        next_offset=next_offset,
        untrusted=said | _notices(purchase),
    )
    return ToolAnswer(told, [_attachment(purchase)] if text is None else [], is_error=purchase.error is not None)


def _on_the_way(chosen: Purchase | Preview) -> Json:
    return {
        "cautions": [caution.model_dump(mode="json") for caution in chosen.cautions] or None,
        "passed_over": [{"toolId": other.tool_id, "error": other.error} for other in chosen.passed_over] or None,
    }


def _notices(chosen: Purchase | Preview) -> Json:
    return {"notices": chosen.notices} if chosen.notices else {}


def _next_offset(text: str, offset: int) -> int | None:
    return offset + _OUTPUT_CHARS if offset + _OUTPUT_CHARS < len(text) else None


def _attachment(purchase: Purchase) -> types.ContentBlock:
    data = purchase.delivery.body_base64
    media_type = (purchase.delivery.content_type or "application/octet-stream").partition(";")[0].strip().lower()
    if media_type.startswith("image/"):
        return types.ImageContent(type="image", data=data, mime_type=media_type)
    if media_type.startswith("audio/"):
        return types.AudioContent(type="audio", data=data, mime_type=media_type)
    contents = types.BlobResourceContents(uri=f"tollmap://purchases/{purchase.id}", mime_type=media_type, blob=data)
    return types.EmbeddedResource(type="resource", resource=contents)


def recent_purchases(ledger: Ledger) -> list[Json]:
    latest = Journal(ledger.database, Purchase, ledger.clock).find(owner=ledger.policy.agent_id, limit=_PURCHASES_SHOWN)
    return [
        {"key": one.key, "toolId": one.tool_id, "paid": one.paid_in_words, "delivery": one.delivery.state}
        for one in latest
    ]


def mandates_tool(database: Database, agent: str) -> Tool:
    book = Book(database, agent)

    def read(_: Nothing) -> Mandates:
        live_first = sorted(book.all(), key=lambda mandate: mandate.state(book.now) != "active")
        shown = [book.shown(mandate) for mandate in live_first[:_MANDATES_SHOWN]]
        for facts in shown:
            facts["untrusted"] = facts.pop("terms")
        return Mandates(mandates=shown, total=len(live_first))

    about = "The standing approvals that this agent's owner has given services, with limits and usage."
    return Tool("tollmap_mandates", "List mandates", about, Nothing, Mandates, read)
