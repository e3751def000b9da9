"""The HTTP routes by which a service charges or releases its mandate. Only a process with the wallet can serve them."""

import logging
from typing import TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from buyer.errors import BuyError, BuyErrorCode
from buyer.mandates.credentials import SKEW_SECONDS, Credential, signed_for
from buyer.mandates.ending import end_mandate
from buyer.mandates.signing import SCHEME
from buyer.mandates.spender import Spender
from buyer.mandates.wire import MerchantCharge, Release, parse
from catalogue.base import limits
from catalogue.base.errors import InputError
from tollmap.serve.api.errors import EXPECTED, Refusal, as_refusal, read_body
from tollmap.serve.api.purchases import watching

log = logging.getLogger(__name__)

Signed = TypeVar("Signed", bound=Release)

_STATUS = {
    BuyErrorCode.SETTLEMENT_PENDING: 202,
    BuyErrorCode.INTENT_INVALID: 400,
    BuyErrorCode.UNKNOWN_OPERATION: 404,
    BuyErrorCode.CHAIN_UNAVAILABLE: 503,
    BuyErrorCode.WALLET_BUSY: 503,
}


def gateway(spender: Spender) -> FastAPI:
    signer, book = spender.context.signer, spender.book
    for mandate in book.live(book.all()):
        try:
            if mandate.wallet == spender.wallet:
                Credential.of(signer, mandate)
        except InputError as lost:
            log.warning("%s Until then its merchant cannot charge it.", lost)
    app = FastAPI(openapi_url=None, lifespan=lambda _: watching(spender.watch))

    async def signed(request: Request, model: type[Signed]) -> Signed:
        body, header = await read_body(request, limits.INTENT_BYTES), request.headers.get("authorization", "")
        path = request.scope["path"]
        mandate_id = await run_in_threadpool(signed_for, signer, book, header, request.method, path, body)
        if mandate_id is None or (asked := parse(model, body)).mandate_id != mandate_id:
            said = f"Sign with this mandate's credential, and a time within {SKEW_SECONDS} seconds of ours."
            raise Refusal(401, "unauthorized", said, headers={"WWW-Authenticate": SCHEME})
        return asked

    @app.post("/merchant/charges")
    async def charge(request: Request) -> Response:
        asked = await signed(request, MerchantCharge)
        run = await run_in_threadpool(lambda: spender.run(book.named(asked.mandate_id), asked))
        return JSONResponse(run.shown())

    @app.post("/merchant/releases")
    async def release(request: Request) -> Response:
        mandate_id = (await signed(request, Release)).mandate_id
        try:
            await run_in_threadpool(end_mandate, spender.context, mandate_id, "released")
        except BuyError as error:
            if error.code is not BuyErrorCode.ALLOWANCE_REMAINS:
                raise
            log.warning("%s", error)  # the owner's business: the release itself holds
        mandate = await run_in_threadpool(book.named, mandate_id)
        return JSONResponse({"mandate_id": mandate.id, "state": mandate.ended})

    @app.get("/ready")
    def ready() -> Response:
        return JSONResponse({"ready": True})

    for expected in (BuyError, *EXPECTED):
        app.add_exception_handler(expected, _refuse)
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    if not isinstance(error, BuyError):
        refusal = as_refusal(error)
        return JSONResponse(refusal.problem.model_dump(), refusal.status, refusal.headers)
    log.warning("A merchant's request ended with %s", error)
    # The budgets and lists of the policy are not the merchant's business.
    hidden = {"message": "The owner's policy does not allow it.", "fields": []}
    return JSONResponse(
        error.shown() | (hidden if error.code is BuyErrorCode.POLICY_REJECTED else {}), _STATUS.get(error.code, 409)
    )
