"""The official SDK as facilitator and as merchant."""

import asyncio
import threading
from collections import Counter

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from x402 import x402FacilitatorSync, x402ResourceServer
from x402.extensions.bazaar import declare_discovery_extension
from x402.http import FacilitatorConfig, HTTPFacilitatorClient
from x402.http.middleware.fastapi import payment_middleware, set_settlement_overrides
from x402.http.types import PaymentOption, RouteConfig
from x402.mechanisms.evm import FacilitatorWeb3Signer
from x402.mechanisms.evm.exact import ExactEvmFacilitatorScheme, ExactEvmServerScheme
from x402.mechanisms.evm.upto import UptoEvmFacilitatorScheme, UptoEvmServerScheme
from x402.schemas import AssetAmount, PaymentPayload, PaymentRequirements

from tests.chain.anvil import NETWORK

PRICE = 10_000
WARES = {
    "GET /weather/:city": ("exact", {}, "Weather forecast for a city"),
    "POST /translate": ("exact", {"assetTransferMethod": "permit2"}, "Translate text into another language"),
    "POST /chat": ("upto", {}, "Chat with a language model, metered by token"),
}


def facilitator_app(anvil):
    signer = FacilitatorWeb3Signer(private_key=anvil.account().key.to_0x_hex(), rpc_url=anvil.url)
    facilitator = x402FacilitatorSync()
    facilitator.register([NETWORK], ExactEvmFacilitatorScheme(signer))
    facilitator.register([NETWORK], UptoEvmFacilitatorScheme(signer))
    return facilitating(facilitator)


def facilitating(facilitator):
    app, one_at_a_time = FastAPI(), threading.Lock()

    @app.get("/supported")
    def supported():
        return facilitator.get_supported().model_dump(by_alias=True, exclude_none=True)

    @app.post("/{action}")
    def act(action: str, body: dict):
        payment = PaymentPayload.model_validate(body["paymentPayload"])
        with one_at_a_time:
            done = getattr(facilitator, action)(
                payment, PaymentRequirements.model_validate(body["paymentRequirements"])
            )
        return done.model_dump(by_alias=True, exclude_none=True)

    return app


class Merchant:
    """Input steers its handler: `status`, `charge`, `size` and `seconds`."""

    def __init__(self, anvil, facilitator_url):
        self.payee, self.payments, self.runs = anvil.account().address, [], Counter()
        server = x402ResourceServer(HTTPFacilitatorClient(FacilitatorConfig(url=facilitator_url)))
        server.register(NETWORK, ExactEvmServerScheme())
        server.register(NETWORK, UptoEvmServerScheme())
        routes = {}
        for route, (scheme, extra, description) in WARES.items():
            price = AssetAmount(
                amount=str(PRICE), asset=anvil.token, extra={"name": "Test Dollar", "version": "1"} | extra
            )
            extensions = declare_discovery_extension(body_type="json" if route.startswith("POST") else None)
            routes[route] = RouteConfig(
                PaymentOption(scheme, self.payee, price, NETWORK), description=description, extensions=extensions
            )
        self._app = FastAPI(openapi_url=None)
        self._app.add_api_route("/weather/{city}", self._handle, methods=["GET"])
        self._app.add_api_route("/{ware}", self._handle, methods=["POST"])
        server.initialize()  # left to the first request, it would block the loop that also serves the facilitator
        self._app.middleware("http")(payment_middleware(routes, server, sync_facilitator_on_start=False))

    async def __call__(self, scope, receive, send):
        self.payments += [value for name, value in scope.get("headers", ()) if name == b"payment-signature"]
        await self._app(scope, receive, send)

    async def _handle(self, request: Request):
        given = await request.json() if request.method == "POST" else dict(request.query_params) | request.path_params
        self.runs[request.url.path] += 1
        await asyncio.sleep(float(given.get("seconds", 0)))
        status = int(given.get("status", 200))
        response = (
            Response(bytes(int(given["size"])), status) if "size" in given else JSONResponse({"got": given}, status)
        )
        if status == 302:
            response.headers["location"] = given["to"]
        if "charge" in given:
            set_settlement_overrides(response, {"amount": str(given["charge"])})
        return response
