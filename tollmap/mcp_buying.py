"""The MCP tools that exist only when the server is started with a wallet and a profile."""

from pydantic import Field

from buyer.client.choosing import Order
from buyer.client.purchaser import Purchaser
from catalogue.errors import InputError
from catalogue.jsontext import Json
from catalogue.resolve.constraints import Constraints
from catalogue.resolve.intent import JsonInput
from catalogue.wire import Strict
from tollmap.mcp_server import Tool

_OUTPUT_CHARS = 50_000


class Buy(Strict):
    need: str | None = Field(None, description="Give this or toolId.")
    tool_id: str | None = None
    input: JsonInput = None
    constraints: Constraints = Field(default_factory=Constraints)
    idempotency_key: str | None = Field(
        None, description="Repeat a key to get that purchase again without paying twice."
    )


def buy_tool(purchaser: Purchaser) -> Tool:
    def buy(asked: Buy) -> Json:
        if bool(asked.need) == bool(asked.tool_id):
            raise InputError("Give either need or toolId.")
        purchase = purchaser.buy(
            Order(asked.need, asked.tool_id, asked.input or {}, asked.constraints), asked.idempotency_key
        )
        output = purchase.delivery.body.decode(errors="replace")
        facts = purchase.model_dump(
            mode="json", include={"key", "tool_id", "origin", "external", "payment"}, exclude_none=True
        )
        return facts | {"isCut": len(output) > _OUTPUT_CHARS, "untrusted": {"output": output[:_OUTPUT_CHARS]}}

    about = f"Pay for one call from the wallet {purchaser.holder.account.address}, within the policy."
    return Tool("tollmap_buy", about, Buy, buy, read_only=False)
