"""The guard over HTTP, for clients that hold a buyer's token and sign their own payments."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from buyer.errors import BuyErrorCode
from buyer.guard.warden import Warden
from buyer.guard.wire import Outcome, Reservation, ReservationRequest, Signed
from catalogue.base import limits
from tollmap.serve.api.errors import Refusal, json_body, known_parameters, problems, read_model
from tollmap.serve.api.purchases import answer

BODY_MODELS = (ReservationRequest, Signed, Outcome)


def reservation_router(warden: Warden | None, owner_of_token: Callable[..., object]) -> APIRouter:
    """There is no `warden` on a server whose profile has no policy."""
    responses = problems(400, 401, 403, 404, 409, 413, 503)
    router = APIRouter(prefix="/v1/reservations", dependencies=[Depends(known_parameters)], responses=responses)

    async def own_warden(owner: Annotated[str, Depends(owner_of_token)]) -> Warden:
        if warden is None:
            said = "The guard needs a server whose --profile has a policy."
            raise Refusal(409, BuyErrorCode.EXTERNAL_EXECUTION_NOT_CONFIGURED, said)
        return replace(warden, owner=owner)

    Own = Depends(own_warden)

    @router.post("", openapi_extra=json_body(ReservationRequest))
    async def reserve(request: Request, own: Annotated[Warden, Own]) -> Reservation:
        """Judge a call under the server's profile, and hold its amount. Do this before signing."""
        asked = await read_model(request, ReservationRequest, limits.INTENT_BYTES)
        return await answer(lambda: own.reserve(asked))

    @router.post("/{reservation_id}/signed", openapi_extra=json_body(Signed))
    async def accept(reservation_id: str, request: Request, own: Annotated[Warden, Own]) -> Reservation:
        """Show what was signed. Send it to the merchant only if this succeeds."""
        signed = await read_model(request, Signed, limits.INTENT_BYTES)
        return await answer(lambda: own.accept(reservation_id, signed))

    @router.post("/{reservation_id}/outcome", openapi_extra=json_body(Outcome))
    async def hear(reservation_id: str, request: Request, own: Annotated[Warden, Own]) -> Reservation:
        """Report what the merchant answered."""
        outcome = await read_model(request, Outcome, limits.OUTCOME_BYTES)
        return await answer(lambda: own.hear(reservation_id, outcome))

    @router.delete("/{reservation_id}")
    async def release(reservation_id: str, own: Annotated[Warden, Own]) -> Reservation:
        """Give back an amount for which no payment will be sent."""
        return await answer(lambda: own.release(reservation_id))

    @router.get("/{reservation_id}")
    async def reservation(reservation_id: str, own: Annotated[Warden, Own]) -> Reservation:
        """What became of a reservation. Only its owner can read it."""
        return await answer(lambda: own.reservation(reservation_id))

    return router
