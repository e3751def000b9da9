"""Refusing a request, before it reaches a route or from within one."""

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from catalogue.base.wire import Problem
from catalogue.gates.wording import listed
from tollmap.serve.api.errors import Refusal
from tollmap.serve.base_path import route_path
from tollmap.serve.pages.rendering import error_page

API_PATHS = ("/v1/", "/discovery/", "/mcp")


def refusal_response(request: Request, refusal: Refusal) -> Response:
    """A page for a browser, and JSON for all else."""
    if "text/html" in request.headers.get("accept", "") and not route_path(request.scope).startswith(API_PATHS):
        response: Response = error_page(request, refusal.status, _for_a_person(refusal.problem))
        response.headers.update(refusal.headers)
        return response
    return Response(refusal.problem.model_dump_json(), refusal.status, refusal.headers, "application/json")


def _for_a_person(problem: Problem) -> str:
    """A field's fault is in a programmer's words, so a page only names the field."""
    if not problem.fields:
        return problem.message
    names = listed([f'"{fault.field}"' for fault in problem.fields], "and")
    return f"This page cannot use the value that was given for {names}. Go back, and choose another."


class Check:
    """The middleware that puts every route under one rule."""

    def __init__(self, app: ASGIApp, objection: Callable[[Request], Refusal | None]) -> None:
        self._app, self._objection = app, objection

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._objection(request := Request(scope))):
            await refusal_response(request, refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send)
