"""The HTTP application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool

from catalogue import limits
from catalogue.api.errors import Problem, handle_errors, read_body
from catalogue.resolve.intent import Intent, intent_from_bytes
from catalogue.resolve.plan import Resolution
from catalogue.service import Catalogue
from catalogue.wire import Reply

_SCHEMAS = "#/components/schemas/"


class Readiness(Reply):
    ready: bool
    capabilities: int


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """An intent is parsed by our own strict reader, so FastAPI does not know its schema."""
        document = super().openapi()
        intent = Intent.model_json_schema(ref_template=_SCHEMAS + "{model}")
        document["components"]["schemas"] |= intent.pop("$defs") | {"Intent": intent}
        return document


def create_app(catalogue: Catalogue) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with catalogue.following():
            yield

    # The stock documentation pages load scripts from another host.
    app = _Api(title="tollmap", version=version("tollmap"), docs_url=None, redoc_url=None, lifespan=lifespan)
    handle_errors(app)
    intent_body = {"required": True, "content": {"application/json": {"schema": {"$ref": _SCHEMAS + "Intent"}}}}

    @app.post(
        "/v1/resolve",
        openapi_extra={"requestBody": intent_body},
        responses={400: {"model": Problem}, 413: {"model": Problem}},
    )
    async def resolve(request: Request) -> Resolution:
        """Plan which API to call for a need, within hard limits."""
        intent = intent_from_bytes(await read_body(request, limits.INTENT_BYTES))
        return Resolution(plan=await run_in_threadpool(catalogue.resolve, intent))

    @app.get("/ready", responses={503: {"model": Problem}})
    def ready() -> Readiness:
        """Whether resolve can answer."""
        return Readiness(ready=True, capabilities=catalogue.size)

    return app
