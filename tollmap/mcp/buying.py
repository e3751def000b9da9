"""The MCP tools that need a wallet. None raises a limit or approves a mandate, since only the owner may."""

from itertools import islice

from mcp import types
from pydantic import Field

from buyer.client.caller import hand_to_caller
from buyer.client.orders import Order
from buyer.client.purchaser import Purchaser
from buyer.client.purchases import Purchase
from buyer.mandates.book import Book
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.base.wire import Strict
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import JsonInput, Prefer
from catalogue.store.db.database import Database
from tollmap.mcp.server import Nothing, Tool, ToolAnswer

_OUTPUT_CHARS = 50_000
_HEADERS, _HEADER_CHARS = 30, 4_096

_SHOWN = 50


class Buy(Strict):
    need: str | None = Field(None, description="Give this or toolId.")
    tool_id: str | None = None
    input: JsonInput = None
    constraints: Constraints = Field(default_factory=Constraints)
    prefer: Prefer = "match"
    requote: bool = Field(
        False,
        description="Accept the merchant's price for this input, within the limits and below a tenfold rise.",
    )
    idempotency_key: str | None = Field(
        None, description="Repeat a key to get that purchase again without paying twice."
    )


def buy_tool(purchaser: Purchaser) -> Tool:
    """It has no way to accept changed terms, since only the owner may."""

    def buy(asked: Buy) -> ToolAnswer:
        if bool(asked.need) == bool(asked.tool_id):
            raise InputError("Give either need or toolId.")
        order = Order(
            asked.need, asked.tool_id, asked.input or {}, asked.constraints, asked.requote, prefer=asked.prefer
        )
        with purchaser.buying(order, asked.idempotency_key) as purchase:
            hand_to_caller(purchase)
            return _answer(purchase)

    purchaser.require_ready()
    about = f"Pay for one call from the wallet {purchaser.context.signer.address}, within the policy."
    return Tool("tollmap_buy", about, Buy, buy, read_only=False, profile=purchaser.context.profile)


def _answer(purchase: Purchase) -> ToolAnswer:
    """Text goes in the result. Anything else, and text that had to be cut, is attached whole."""
    delivery, text = purchase.delivery, purchase.delivery.text
    facts = purchase.model_dump(
        mode="json",
        include={"key", "tool_id", "origin", "external", "payment", "receipt", "is_repeat", "notices"},
        exclude={"receipt": {"document", "key"}},
        exclude_none=True,
    )
    is_cut = text is not None and len(text) > _OUTPUT_CHARS
    headers = {name: value[:_HEADER_CHARS] for name, value in islice(delivery.headers.items(), _HEADERS)}
    untrusted = {"output": (text or "")[:_OUTPUT_CHARS], "contentType": delivery.content_type, "headers": headers}
    if purchase.error:
        facts["error"], untrusted["why"] = purchase.error, purchase.explanation
    if delivery.ticket:
        untrusted |= {"ticket": (delivery.ticket.text or "")[:_HEADER_CHARS], "resultUrl": delivery.result_url}
    if purchase.cautions:
        facts["cautions"] = [caution.model_dump(mode="json") for caution in purchase.cautions]
    if purchase.passed_over:
        facts["passedOver"] = [{"toolId": other.tool_id, "error": other.error} for other in purchase.passed_over]
    facts |= {"delivery": delivery.state, "status": delivery.status, "isCut": is_cut, "untrusted": untrusted}
    attachments = [_attachment(purchase)] if text is None or is_cut else []
    return ToolAnswer(facts, attachments, is_error=purchase.error is not None)


def _attachment(purchase: Purchase) -> types.ContentBlock:
    data = purchase.delivery.body_base64
    media_type = (purchase.delivery.content_type or "application/octet-stream").partition(";")[0].strip().lower()
    if media_type.startswith("image/"):
        return types.ImageContent(type="image", data=data, mime_type=media_type)
    if media_type.startswith("audio/"):
        return types.AudioContent(type="audio", data=data, mime_type=media_type)
    contents = types.BlobResourceContents(uri=f"tollmap://purchases/{purchase.id}", mime_type=media_type, blob=data)
    return types.EmbeddedResource(type="resource", resource=contents)


def mandates_tool(database: Database, agent: str) -> Tool:
    book = Book(database, agent)

    def read(_: Nothing) -> Json:
        live_first = sorted(book.all(), key=lambda mandate: mandate.state(book.now) != "active")
        shown = [book.shown(mandate) for mandate in live_first[:_SHOWN]]
        for facts in shown:
            facts["untrusted"] = facts.pop("terms")
        return {"mandates": shown, "total": len(live_first)}

    about = "The standing approvals that this agent's owner has given services, with limits and usage."
    return Tool("tollmap_mandates", about, Nothing, read)
