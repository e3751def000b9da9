"""Reading a response as a model, or as the error that it stands for."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx
from pydantic import ValidationError

from tollmap_client.errors import BadReply, InputError, InvalidIntent, RateLimited, Refused, TollmapError, Unauthorized
from tollmap_client.models import Problem
from tollmap_client.wire import Reply

Model = TypeVar("Model", bound=Reply)


def read(model: type[Model], response: httpx.Response) -> Model:
    if not response.is_success:
        raise _failure(response)
    try:
        return model.model_validate_json(response.content)
    except ValidationError as error:
        raise BadReply(_mismatch(error), response.status_code) from None


def _mismatch(error: ValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return "The reply is not JSON. Check that the URL is a tollmap server's."
    field = ".".join(map(str, first["loc"])) or "the body"
    return f"The reply is not tollmap's, or the server is older than this client ({field}: {first['msg']})."


def _failure(response: httpx.Response) -> TollmapError:
    status = response.status_code
    if 300 <= status < 400:
        return BadReply(f"The reply is a redirect ({status}), and none is followed. Give the final URL.", status)
    try:
        problem = Problem.model_validate_json(response.content)
    except ValidationError:
        problem = None
    error = problem.error if problem else None
    if status == 401:
        return Unauthorized(problem.message if problem else "The server wants a valid token.", status, error)
    if status == 429 or error == "server_busy":
        message = problem.message if problem else "There were too many requests."
        return RateLimited(message, status, error, _seconds_to_wait(response.headers.get("retry-after", "")))
    if problem is None:
        return BadReply(f"The reply has status {status}, and is not tollmap's JSON.", status)
    if error == "invalid_intent":
        return InvalidIntent(problem.message, problem.fields)
    if status == 400:
        return InputError(problem.message)
    return Refused(problem.message, status, error)


def _seconds_to_wait(retry_after: str) -> float | None:
    """The header is a count of seconds or a date (RFC 9110, 10.2.3)."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except ValueError:
        return None
    wait = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)
    return max(wait.total_seconds(), 0)
