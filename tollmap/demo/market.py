"""The demo's listing and merchants. The sound merchants answer through the official SDK's own middleware."""

import base64
import hashlib
import json
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import product
from typing import Any

from fastapi import FastAPI
from fastapi.responses import JSONResponse
from x402 import x402ResourceServer
from x402.extensions.bazaar import OutputConfig, declare_discovery_extension
from x402.http.middleware.fastapi import payment_middleware
from x402.http.types import PaymentOption, RouteConfig
from x402.mechanisms.evm.exact import ExactEvmServerScheme
from x402.mechanisms.evm.upto import UptoEvmServerScheme
from x402.schemas import SettleResponse, SupportedKind, SupportedResponse, VerifyResponse

from catalogue.base.errors import TollmapError
from catalogue.base.jsontext import Json
from catalogue.model.payment.money import DOLLAR_DECIMALS, decimal_text
from tollmap.demo.wares import BASE, WARES, Ware
from tollmap.serve.server import listen, serving, url_of

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array"}
_NETWORKS = sorted({network for ware in WARES for network in ware.networks})


class _RefusingFacilitator:
    """Lets the merchants quote prices. The payees belong to nobody, so every payment is turned down."""

    def get_supported(self) -> SupportedResponse:
        extras = {"exact": None, "upto": {"facilitatorAddress": _address_of("facilitator")}}
        kinds = [
            SupportedKind(x402_version=2, scheme=scheme, network=network, extra=extra)
            for network in _NETWORKS
            for scheme, extra in extras.items()
        ]
        return SupportedResponse(kinds=kinds)

    async def verify(self, payload: Any, requirements: Any) -> VerifyResponse:
        return VerifyResponse(is_valid=False, invalid_reason="the demo takes no payments")

    async def settle(self, payload: Any, requirements: Any) -> SettleResponse:
        return SettleResponse(success=False, transaction="", network=requirements.network)


def _address_of(name: str) -> str:
    return "0x" + hashlib.sha256(name.encode()).hexdigest()[:40]


def _schema(example: Json) -> Json:
    properties = {name: {"type": _JSON_TYPES[type(value)]} for name, value in example.items()}
    return {"type": "object", "properties": properties, "required": list(example)}


def _route(ware: Ware) -> RouteConfig:
    schema = _schema(ware.takes) if ware.takes else None
    inputs: Json = (
        {"path_params_schema": schema} if ":" in ware.route else {"input": ware.takes, "input_schema": schema}
    )
    price = f"${decimal_text(ware.price, DOLLAR_DECIMALS)}"
    return RouteConfig(
        accepts=[PaymentOption(ware.scheme, _address_of(ware.seller), price, network) for network in ware.networks],
        description=ware.description,
        service_name=ware.seller,
        mime_type="application/json",
        extensions=declare_discovery_extension(
            **inputs,
            body_type="json" if ware.route.startswith("POST") else None,
            output=OutputConfig(example=ware.gives, schema=_schema(ware.gives)) if ware.gives else None,
        ),
    )


def _merchant(seller: str) -> FastAPI:
    server = x402ResourceServer(_RefusingFacilitator())
    schemes: list[Any] = [ExactEvmServerScheme(), UptoEvmServerScheme()]
    for network, scheme in product(_NETWORKS, schemes):
        server.register(network, scheme)
    app = FastAPI(openapi_url=None)
    app.middleware("http")(payment_middleware({w.route: _route(w) for w in WARES if w.seller == seller}, server))
    return app


def _broken_answers() -> dict[str, JSONResponse]:
    option = {"scheme": "exact", "network": BASE, "amount": "0.01", "asset": _address_of("token")}
    challenge = {"x402Version": 2, "resource": {"url": "/"}, "accepts": [option]}
    header = base64.b64encode(json.dumps(challenge).encode()).decode()
    return {
        "/still-v1": JSONResponse({"x402Version": 1, "accepts": []}, 402),
        "/price-in-dollars": JSONResponse({}, 402, {"PAYMENT-REQUIRED": header}),
        "/no-paywall": JSONResponse({"joke": "It was free all along."}),
        "/removed": JSONResponse({}, 404),
        "/crashing": JSONResponse({}, 500),
    }


def _bazaar(origin: str, items: list[Json]) -> FastAPI:
    """The listing, whose host also plays the broken merchants."""
    app, broken = FastAPI(openapi_url=None), _broken_answers()
    listed = items + [_item(origin + path, "GET") for path in broken]

    @app.get("/discovery/resources")
    def page(limit: int = 20, offset: int = 0) -> Json:
        pagination = {"limit": limit, "offset": offset, "total": len(listed)}
        return {"x402Version": 2, "items": listed[offset : offset + limit], "pagination": pagination}

    @app.get("/{name}")
    def broken_merchant(name: str) -> JSONResponse:
        return broken.get(f"/{name}", broken["/removed"])

    return app


def _item(url: str, method: str, example: Json | None = None) -> Json:
    declared = {"type": "http", "method": method, "pathParams": example or {}}
    return {"resource": url, "type": "http", "x402Version": 2, "extensions": {"bazaar": {"info": {"input": declared}}}}


def _own_address(number: int) -> socket.socket:
    """An address for each seller makes each its own provider. macOS has only 127.0.0.1, which they then share."""
    try:
        return listen(f"127.0.0.{number}", 0)
    except TollmapError:
        return listen("127.0.0.1", 0)


@asynccontextmanager
async def demo_market() -> AsyncIterator[str]:
    """Yields the listing's URL."""
    async with AsyncExitStack() as servers:
        origins = {}
        for number, seller in enumerate(dict.fromkeys(ware.seller for ware in WARES), 11):
            listener = _own_address(number)
            origins[seller] = url_of(listener)
            await servers.enter_async_context(serving(_merchant(seller), listener))
        items = [
            _item(origins[ware.seller] + path, method, ware.takes if ":" in path else None)
            for ware in WARES
            for method, path in [ware.route.split()]
        ]
        listener = _own_address(10)
        await servers.enter_async_context(serving(_bazaar(url_of(listener), items), listener))
        yield f"{url_of(listener)}/discovery/resources"
