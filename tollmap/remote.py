"""Another process's catalogue, through its HTTP API."""

import os
import re
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from catalogue.base.errors import InputError, TollmapError
from catalogue.base.jsontext import Json
from catalogue.base.wire import Problem
from catalogue.history.dossier import Dossier
from catalogue.intent.intent import Intent, InvalidIntent
from catalogue.model.address import is_loopback
from catalogue.model.browsing import Listing, Rivals, Topics
from catalogue.model.plan import Plan, Resolution
from catalogue.query.records import Capabilities, Changes, Verdicts

ServerReply = TypeVar("ServerReply", bound=BaseModel)

_ONLY_IN_PRIVATE = "A token is sent only over https://, or to this machine."


class ServerRefused(TollmapError):
    def __init__(self, status: int, problem: Problem) -> None:
        super().__init__(problem.message)
        self.status, self.problem = status, problem


class RemoteCatalogue:
    """`url` may have a path. `token` is TOLLMAP_TOKEN by default."""

    def __init__(self, url: str, token: str | None = None, timeout_seconds: float = 120) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            raise InputError("The server's URL is not valid.") from None
        is_local = address.scheme == "http" and is_loopback(address.host)
        self._is_private = is_local or address.scheme == "https"
        token = _token_to_send(token, self._is_private)
        self._http = httpx.Client(
            base_url=address,
            headers={"authorization": f"Bearer {token}"} if token else {},
            timeout=timeout_seconds,
            trust_env=not is_local,  # HTTP_PROXY would take the token off this machine in plain text
        )

    def resolve(self, intent: Intent) -> Plan:
        return self.call(Resolution, "/v1/resolve", intent).plan

    def dossiers(self, tool: str, limit: int = 1) -> list[Dossier]:
        """One at most."""
        return [found] if (found := self._about(tool, Dossier)) else []

    def topics(self) -> Topics:
        return self.call(Topics, "/v1/topics")

    def browse(self, listing: Listing, limit: int, cursor: str | None) -> Capabilities:
        asked: Json = {"topic": listing.topic, "sort": listing.sort, "fold": listing.fold}
        return self.call(Capabilities, "/v1/capabilities", **asked, limit=limit, cursor=cursor)

    def rivals(self, tool: str, *, limit: int) -> Rivals | None:
        return self._about(tool, Rivals, "/rivals", limit=limit)

    def verdicts(self, subject: str, limit: int | None = None, cursor: str | None = None) -> Verdicts:
        return self.call(Verdicts, "/v1/verdicts", url=subject, limit=limit, cursor=cursor)

    def changes(self, *, cursor: str | None = None, limit: int | None = None) -> Changes:
        return self.call(Changes, "/v1/changes", cursor=cursor, limit=limit)

    def close(self) -> None:
        self._http.close()

    def _about(self, tool: str, reply: type[ServerReply], part: str = "", **parameters: Any) -> ServerReply | None:
        """By tool id or URL. None if the server has no such capability."""
        if "://" in tool:
            tool = next((verdict.tool_id for verdict in self.verdicts(tool, 1).verdicts), "")
        if "/" in tool or not tool.strip("."):  # no id is like that, and as a path it would name another route
            return None
        try:
            return self.call(reply, f"/v1/capabilities/{quote(tool, safe='')}{part}", **parameters)
        except ServerRefused as refusal:
            if refusal.problem.error == "unknown_tool":
                return None
            raise

    def call(
        self, reply: type[ServerReply], path: str, body: BaseModel | None = None, **parameters: Any
    ) -> ServerReply:
        """A POST if there is a body, and otherwise a GET."""
        given = {name: value for name, value in parameters.items() if value is not None}
        content = body.model_dump(mode="json", exclude_none=True) if body else None
        try:
            response = self._http.request("POST" if body else "GET", path, params=given, json=content)
            if response.is_success:
                return reply.model_validate_json(response.content)
            problem = Problem.model_validate_json(response.content)
        except (httpx.HTTPError, ValidationError) as error:
            server = self._http.base_url.netloc.decode()
            said = f"No usable answer from {server}: {type(error).__name__}. Is a tollmap server running there?"
            raise TollmapError(said) from None
        if problem.error == "invalid_intent":
            raise InvalidIntent(problem.fields)
        if response.status_code == 401 and not self._is_private:
            problem.message += f" {_ONLY_IN_PRIVATE}"
        raise (
            InputError(problem.message) if response.status_code == 400 else ServerRefused(response.status_code, problem)
        )


def _token_to_send(given: str | None, is_private: bool) -> str:
    """The variable may be meant for another server, so it is only left out where a given token is refused."""
    if given is None:
        given = os.environ.get("TOLLMAP_TOKEN", "") if is_private else ""
    token = given.strip()
    if token and not is_private:
        raise InputError(_ONLY_IN_PRIVATE)
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError("A token is printable ASCII with no spaces.")
    return token
