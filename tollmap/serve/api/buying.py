"""All that --enable-buying adds to a server: the service, the guard, and the watch that each keeps on the chain."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fastapi import APIRouter
from pydantic import BaseModel

from buyer.client.context import BuyerContext
from buyer.evm.signers import Signer
from buyer.guard.warden import Warden
from buyer.service.broker import Broker
from catalogue.intent.profile import Profile, for_spending
from catalogue.query.storefront import name_gates
from catalogue.store.db.database import Database
from tollmap.serve.api import purchases, reservations


class BuyingRoutes(NamedTuple):
    routers: list[APIRouter]
    body_models: list[type[BaseModel]]
    watchers: list[Callable[[], AbstractAsyncContextManager[None]]]


def buying_routes(
    broker: Broker, profile: Profile | None, ledger: Callable[[], Database], tokens: Sequence[str]
) -> BuyingRoutes:
    owner_of_token = purchases.token_owner(tokens)
    broker, warden = replace(broker, within=name_gates(profile)), None
    if profile and profile.policy:
        spending, clock = for_spending(profile), broker.catalogue.clock
        context = BuyerContext(
            ledger(), spending, _no_wallet, broker.networks, clock=clock, wait_seconds=broker.settle_seconds
        )
        warden = Warden(context, broker.catalogue, broker.guard)
    return BuyingRoutes(
        [purchases.purchase_router(broker, owner_of_token), reservations.reservation_router(warden, owner_of_token)],
        [*purchases.BODY_MODELS, *reservations.BODY_MODELS],
        [partial(purchases.watching, role.watch) for role in (broker, warden) if role],
    )


def _no_wallet() -> Signer:
    raise AssertionError("A server signs no payment.")
