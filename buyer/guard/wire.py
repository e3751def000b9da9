"""What a guarded client and the server say to each other."""

import base64
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from buyer.evm.settlement import Settlement
from buyer.receipts import ReceiptCheck
from catalogue.base import limits
from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply, Strict

State = Literal["reserved", "signed", "answered", "released", "lapsed"]


def _in_base64(text: str) -> str:
    base64.b64decode(text, validate=True)
    return text


class ReservationRequest(Strict):
    """The request that the client really made, and the option of its 402 that it chose."""

    method: str = Field(pattern=r"^[A-Z]{3,7}$")
    url: str = Field(max_length=4 * limits.URL_CHARS)
    option: Json
    resource: Json = Field(default_factory=dict, description="The 402's own, which only a receipt is held against.")
    extensions: Json = Field(default_factory=dict)


class Signed(Strict):
    """The `payload` member of the x402 payment, which must not be sent until the server has accepted this."""

    payload: Json


class Outcome(Strict):
    """What the merchant answered to the payment. With no `status`, the connection broke or the time ran out."""

    status: int | None = Field(None, ge=100, le=999)
    headers: dict[str, str] = Field(default_factory=dict)
    body_base64: Annotated[str, AfterValidator(_in_base64)] | None = Field(
        None, description="Left out if it is large or streamed. The server judges it, and does not keep it."
    )
    latency_ms: int = Field(ge=0, le=2**31 - 1)
    timed_out: bool = False


class Reservation(Reply):
    """An amount that is held for one call, and what became of it."""

    id: str
    state: State
    tool_id: str
    lifetime_seconds: int = Field(description="Sign for no longer than this.")
    payment: Settlement
    delivery: str
    receipt: ReceiptCheck | None
    why_no_proof: str | None = Field(description="Why an answer lacks the receipt that the profile requires.")
