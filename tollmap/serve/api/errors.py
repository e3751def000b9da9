"""Turning failures into replies, and the checks that every route shares."""

from typing import Any, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from catalogue.base.errors import InputError
from catalogue.base.jsontext import JsonError, parse_strict
from catalogue.base.wire import Fault, Problem, faults, nearest
from catalogue.intent.intent import InvalidIntent
from catalogue.store.db.database import StoreError
from tollmap.serve.api.submissions import TooManySubmissions

RequestBody = TypeVar("RequestBody", bound=BaseModel)


class Refusal(Exception):
    def __init__(
        self,
        status: int,
        error: str,
        message: str,
        fields: list[Fault] | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        self.status, self.headers = status, headers or {}
        self.problem = Problem(error=error, message=message, fields=fields or [])


EXPECTED = (
    Refusal,
    InputError,
    StoreError,
    TooManySubmissions,
    RequestValidationError,
    HTTPException,
    ClientDisconnect,
)


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case InvalidIntent():
            return Refusal(400, "invalid_intent", str(error), error.faults)
        case RequestValidationError():
            return invalid([Fault(field=str(found["loc"][1]), message=found["msg"]) for found in error.errors()[:20]])
        case TooManySubmissions():
            return Refusal(429, "rate_limited", str(error), headers={"Retry-After": str(error.wait_seconds)})
        case StoreError():
            return Refusal(503, "store_unavailable", "The database cannot be reached just now.")
        case HTTPException():
            return Refusal(
                error.status_code, error.detail.lower().replace(" ", "_"), error.detail, None, dict(error.headers or {})
            )
    return Refusal(400, "invalid_request", str(error))


def invalid(found: list[Fault]) -> Refusal:
    return Refusal(400, "invalid_request", "; ".join(map(str, found)), found)


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem} for status in statuses}


async def known_parameters(request: Request) -> None:
    """A misspelt filter that silently disappears is worse than an error, and so is one that is given twice."""
    own = request.scope["route"].dependant
    known = {field.alias: field for part in (own, *own.dependencies) for field in part.query_params}
    for name in request.query_params:
        if name not in known:
            suggestion = nearest(name, known)
            advice = f"; did you mean {suggestion}?" if suggestion else ""
            raise invalid(
                [Fault(field=ascii(name[:100])[1:-1], message=f"unknown parameter{advice}", suggestion=suggestion)]
            )
        if len(request.query_params.getlist(name)) > 1 and "list" not in str(known[name].field_info.annotation):
            raise invalid([Fault(field=name, message="is given twice")])


async def read_body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise Refusal(413, "body_too_large", f"The body is larger than {max_bytes:,} bytes.")
    return bytes(body)


async def read_model(request: Request, model: type[RequestBody], max_bytes: int) -> RequestBody:
    try:
        return model.model_validate(parse_strict((await read_body(request, max_bytes)).decode("utf-8-sig")))
    except ValidationError as error:
        raise invalid(faults(error, model)) from None
    except (JsonError, UnicodeDecodeError) as error:
        raise invalid([Fault(field="", message=f"the body is not valid JSON: {error}")]) from None


def json_body(model: type[BaseModel]) -> dict[str, Any]:
    """Bodies go through our own strict reader, so FastAPI must be told their schema."""
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
