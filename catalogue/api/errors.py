"""One shape for every error that the API gives."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import Field
from starlette.exceptions import HTTPException

from catalogue.resolve.intent import InvalidIntent
from catalogue.store.database import StoreError
from catalogue.wire import Fault, Reply


class Problem(Reply):
    error: str = Field(examples=["invalid_intent"])
    message: str
    fields: list[Fault] = Field(default_factory=list)


class Refusal(Exception):
    def __init__(self, status: int, error: str, message: str) -> None:
        self.status, self.problem = status, Problem(error=error, message=message)


async def read_body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise Refusal(413, "body_too_large", f"The body is larger than {max_bytes:,} bytes.")
    return bytes(body)


def _reply(status: int, problem: Problem) -> JSONResponse:
    return JSONResponse(problem.model_dump(mode="json"), status)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def refused(_: Request, refusal: Refusal) -> JSONResponse:
        return _reply(refusal.status, refusal.problem)

    @app.exception_handler(InvalidIntent)
    async def invalid_intent(_: Request, error: InvalidIntent) -> JSONResponse:
        return _reply(400, Problem(error="invalid_intent", message=str(error), fields=error.faults))

    @app.exception_handler(StoreError)
    async def store_away(_: Request, error: StoreError) -> JSONResponse:
        return _reply(503, Problem(error="store_unavailable", message="The database cannot be read just now."))

    @app.exception_handler(HTTPException)
    async def no_route(_: Request, error: HTTPException) -> JSONResponse:
        response = _reply(
            error.status_code, Problem(error=error.detail.lower().replace(" ", "_"), message=error.detail)
        )
        response.headers.update(error.headers or {})
        return response
