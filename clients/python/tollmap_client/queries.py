"""What each method asks and how it reads the replies, with no I/O, so that both clients share it.

A query is a generator. It yields each request, is sent the response, and returns the result.
"""

import json
from collections.abc import Generator, Mapping
from typing import Any, Literal, NamedTuple, TypeVar
from urllib.parse import quote

import httpx

from tollmap_client.errors import InputError, Refused
from tollmap_client.models import Capabilities, Changes, Dossier, Plan, Resolution, Rivals, Topics, Verdict, Verdicts
from tollmap_client.replies import read
from tollmap_client.wire import Reply, wire_name

T = TypeVar("T")
AnyReply = TypeVar("AnyReply", bound=Reply)
Prefer = Literal["match", "price", "latency"]

_VERDICTS_A_PAGE = 500


class Request(NamedTuple):
    """`path` is below the server's URL."""

    method: str
    path: str
    parameters: Mapping[str, str | int | None] = {}
    body: bytes | None = None

    def built_by(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        given = {name: value for name, value in self.parameters.items() if value is not None}
        headers = {"content-type": "application/json"} if self.body else {}
        return http.build_request(self.method, self.path, params=given, content=self.body, headers=headers)


Query = Generator[Request, httpx.Response, T]


def resolve(
    need: str, input: Mapping[str, Any] | None, limit: int, prefer: Prefer, constraints: Mapping[str, object]
) -> Query[Plan]:
    """The server judges the constraints, so one that is newer than this package works too."""
    stated = {wire_name(name): value for name, value in constraints.items()}
    if type(stated.get("maxCost")) is int:
        stated["maxCost"] = str(stated["maxCost"])
    intent = {"need": need, "input": None if input is None else dict(input), "limit": limit, "constraints": stated}
    if prefer != "match":
        intent["prefer"] = prefer
    try:
        body = json.dumps(intent, allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise InputError(f"The input and the constraints must be JSON values: {error}") from None
    response = yield Request("POST", "v1/resolve", body=body)
    return read(Resolution, response).plan


def topics() -> Query[Topics]:
    response = yield Request("GET", "v1/topics")
    return read(Topics, response)


def browse(topic: str | None, sort: str | None, fold: bool, limit: int, cursor: str | None) -> Query[Capabilities]:
    asked = {"topic": topic, "sort": sort, "fold": fold, "limit": limit, "cursor": cursor}
    response = yield Request("GET", "v1/capabilities", asked)
    return read(Capabilities, response)


def capability(tool: str) -> Query[Dossier | None]:
    return _about(tool, Dossier, "", {})


def rivals(tool: str, limit: int) -> Query[Rivals | None]:
    return _about(tool, Rivals, "/rivals", {"limit": limit})


def _about(tool: str, reply: type[AnyReply], part: str, parameters: Mapping[str, int]) -> Query[AnyReply | None]:
    if "://" in tool:
        response = yield Request("GET", "v1/verdicts", {"url": tool, "limit": 1})
        found = read(Verdicts, response).verdicts
        if not found:
            return None
        tool = found[0].tool_id
    if "/" in tool or not tool.strip("."):  # no id is like that, and as a path it would name another route
        return None
    response = yield Request("GET", f"v1/capabilities/{quote(tool, safe='')}{part}", parameters)
    try:
        return read(reply, response)
    except Refused as refusal:
        if refusal.error == "unknown_tool":
            return None
        raise


def verdicts(url: str) -> Query[list[Verdict]]:
    found: list[Verdict] = []
    cursor = None
    while True:
        response = yield Request("GET", "v1/verdicts", {"url": url, "limit": _VERDICTS_A_PAGE, "cursor": cursor})
        page = read(Verdicts, response)
        found += page.verdicts
        cursor = page.next_cursor
        if cursor is None:
            return found


def changes(cursor: str | None, limit: int) -> Query[Changes]:
    response = yield Request("GET", "v1/changes", {"cursor": cursor, "limit": limit})
    return read(Changes, response)
