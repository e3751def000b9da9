"""The service over HTTP, for clients that hold a token."""

import asyncio
import base64
import hashlib
import hmac
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from buyer import evidence
from buyer.errors import BuyError, BuyErrorCode
from buyer.protocol import Description, Forwarded, Payment, Quote, QuoteRequest
from buyer.service.broker import Broker
from buyer.service.keys import evidence_key
from catalogue.base import limits
from catalogue.base.errors import InputError, TollmapError
from catalogue.base.jsontext import dump
from catalogue.base.wire import Fault, Reply
from catalogue.intent.intent import Intent, intent_from_bytes
from catalogue.model.plan import Resolution
from tollmap.serve.api.errors import Refusal, json_body, known_parameters, problems, read_body, read_model
from tollmap.serve.api.site import Here

log = logging.getLogger(__name__)

T = TypeVar("T")

BODY_MODELS = (QuoteRequest, Payment)
_SHORTEST_TOKEN = 16
_WATCH_SECONDS = 5
_STATUS = {
    BuyErrorCode.UNKNOWN_OPERATION: 404,
    BuyErrorCode.NO_MATCH: 404,
    BuyErrorCode.POLICY_REJECTED: 403,
    BuyErrorCode.CHAIN_UNAVAILABLE: 503,
}


async def answer(work: Callable[[], T]) -> T:
    try:
        return await run_in_threadpool(work)
    except BuyError as error:
        fields = [Fault(field=name, message="differs or is at fault") for name in error.fields]
        raise Refusal(_STATUS.get(error.code, 409), error.code, error.message, fields) from None


def token_owner(tokens: Sequence[str]) -> Callable[..., object]:
    """A dependency that gives a name for the holder of a buyer's token, and refuses everyone else."""
    if not tokens or min(map(len, tokens)) < _SHORTEST_TOKEN:
        raise InputError(
            f"--enable-buying needs TOLLMAP_BUYER_TOKENS: tokens of {_SHORTEST_TOKEN}+ characters, between commas."
        )
    owners = [hashlib.sha256(token.encode()).hexdigest() for token in tokens]

    async def owner_of_token(
        bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> str:
        offered = hashlib.sha256(bearer.credentials.encode()).hexdigest() if bearer else ""
        if not any(hmac.compare_digest(offered, owner) for owner in owners):
            raise Refusal(
                401, "unauthorized", "A valid bearer token is needed.", headers={"WWW-Authenticate": "Bearer"}
            )
        return offered

    return owner_of_token


def purchase_router(broker: Broker, owner_of_token: Callable[..., object]) -> APIRouter:
    evidence_key(broker.catalogue.database)
    router = APIRouter(dependencies=[Depends(known_parameters)], responses=problems(400, 401, 403, 404, 409, 413, 503))

    async def own_broker(owner: Annotated[str, Depends(owner_of_token)]) -> Broker:
        return replace(broker, owner=owner)

    Own = Depends(own_broker)

    @router.post("/v1/purchases/plan", openapi_extra=json_body(Intent))
    async def plan(request: Request, site: Here, own: Annotated[Broker, Own]) -> Resolution:
        """A plan with only the routes that this service can buy."""
        intent = intent_from_bytes(await read_body(request, limits.INTENT_BYTES))
        withholding = site.storefront.withholding()
        return Resolution(plan=await answer(lambda: withholding.plan(own.plan(intent), intent.constraints)))

    @router.get("/v1/purchases/tools/{tool_id}", response_model=Description)
    async def describe(tool_id: str, site: Here, own: Annotated[Broker, Own]) -> Reply:
        """All that a policy reads about a capability."""
        capability = await answer(lambda: own.describe(tool_id))
        copied = await answer(lambda: site.storefront.withholding().scrubbed(capability.copied_provider))
        return Description.of(replace(capability, copied_provider=copied))

    @router.post("/v1/purchases/quotes", openapi_extra=json_body(QuoteRequest))
    async def quote(request: Request, own: Annotated[Broker, Own]) -> Quote:
        """Ask the merchant again, with the real input."""
        asked = await read_model(request, QuoteRequest, limits.INTENT_BYTES)
        return await answer(lambda: own.quote(asked))

    @router.post("/v1/purchases/{operation_id}", openapi_extra=json_body(Payment))
    async def execute(
        operation_id: str, request: Request, response: Response, own: Annotated[Broker, Own]
    ) -> Forwarded:
        """Forward the payment for a quote. A repeat gets the recorded outcome."""
        payment = await read_model(request, Payment, limits.INTENT_BYTES)
        return _with_header(await answer(lambda: own.execute(operation_id, payment)), response)

    @router.get("/v1/purchases/{operation_id}")
    async def operation(operation_id: str, response: Response, own: Annotated[Broker, Own]) -> Forwarded:
        """An operation's payment, delivery and evidence. Only its owner can read it."""
        return _with_header(await answer(lambda: own.operation(operation_id)), response)

    return router


def _with_header(forwarded: Forwarded, response: Response) -> Forwarded:
    if forwarded.evidence:
        response.headers[evidence.HEADER] = base64.b64encode(dump(forwarded.evidence.model_dump()).encode()).decode()
    return forwarded


@asynccontextmanager
async def watching(watch: Callable[[], None]) -> AsyncIterator[None]:
    async def keep_watching() -> None:
        while True:
            try:
                await asyncio.to_thread(watch)
            except TollmapError as error:
                log.warning("%s", error)
            await asyncio.sleep(_WATCH_SECONDS)

    task = asyncio.create_task(keep_watching())
    try:
        yield
    finally:
        task.cancel()
