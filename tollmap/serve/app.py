"""The HTTP application: the API, the Bazaar listing and the pages."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from catalogue.intent.intent import Intent
from tollmap.serve.api import bazaar, monitoring, queries
from tollmap.serve.api.errors import EXPECTED, as_refusal
from tollmap.serve.api.site import Site
from tollmap.serve.api.submissions import Submission
from tollmap.serve.pages import routes as pages
from tollmap.serve.refusing import refusal_response

_SCHEMAS = "#/components/schemas/"


class _Api(FastAPI):
    body_models: Sequence[type[BaseModel]] = ()

    def openapi(self) -> dict[str, Any]:
        """Adds the bodies that we parse ourselves, and drops the 422 that we answer as 400."""
        document = super().openapi()
        schemas = document["components"]["schemas"]
        for model in self.body_models:
            schema = model.model_json_schema(ref_template=_SCHEMAS + "{model}")
            schemas |= schema.pop("$defs", {}) | {model.__name__: schema}
        for operation in (operation for path in document["paths"].values() for operation in path.values()):
            operation["responses"].pop("422", None)
            operation["responses"]["400"]["content"] = {"application/json": {"schema": {"$ref": _SCHEMAS + "Problem"}}}
        for unused in ("HTTPValidationError", "ValidationError"):
            schemas.pop(unused, None)
        return document


def create_app(
    site: Site,
    routers: Sequence[APIRouter] = (),
    body_models: Sequence[type[BaseModel]] = (),
    services: Sequence[Callable[[], AbstractAsyncContextManager[Any]]] = (),
) -> FastAPI:
    """`routers` are more routes, with their `body_models`. `services` run for as long as the application does."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            running.enter_context(site.catalogue.following())
            for service in services:
                await running.enter_async_context(service())
            yield

    # The stock documentation pages load scripts from another host.
    app = _Api(title="tollmap", version=version("tollmap"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.site, app.body_models = site, (Intent, Submission, *body_models)
    for router in (queries.router, bazaar.router, monitoring.router, *routers, pages.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("tollmap.serve.pages", "static")]))
    for expected in EXPECTED:
        app.add_exception_handler(expected, _refuse)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    return refusal_response(request, as_refusal(error))
