"""The blocking client and the async one. Each only carries the requests of `queries`."""

from collections.abc import Mapping
from typing import Any, Self, TypeVar, Unpack, cast

import httpx

from tollmap_client import queries
from tollmap_client.constraints import Constraints
from tollmap_client.models import Capabilities, Changes, Dossier, Plan, Rivals, Topics, Verdict
from tollmap_client.queries import Prefer
from tollmap_client.server import Server

T = TypeVar("T")


class Client:
    """A tollmap server to ask. `url` may have a path, and `token` is sent as a bearer token."""

    def __init__(self, url: str, token: str | None = None, *, timeout_seconds: float = 30) -> None:
        self._server = Server(url, token, timeout_seconds)
        self._http = httpx.Client(**self._server.http_settings)

    def __repr__(self) -> str:
        return f"Client({self._server.name!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def resolve(
        self,
        need: str,
        *,
        input: Mapping[str, Any] | None = None,
        limit: int = 5,
        prefer: Prefer = "match",
        **constraints: Unpack[Constraints],
    ) -> Plan:
        """Plan which API to call. Raises InvalidIntent for a constraint that is unknown or of the wrong type."""
        return self.run(queries.resolve(need, input, limit, prefer, constraints))

    def capability(self, tool: str) -> Dossier | None:
        """Terms, health and history, by tool id or URL."""
        return self.run(queries.capability(tool))

    def topics(self) -> Topics:
        """What the catalogue has in each topic."""
        return self.run(queries.topics())

    def browse(
        self,
        topic: str | None = None,
        *,
        sort: str | None = None,
        fold: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Capabilities:
        """A page of capabilities. `sort` is price, latency, uptime or newest. `fold` leaves out copies."""
        return self.run(queries.browse(topic, sort, fold, limit, cursor))

    def rivals(self, tool: str, limit: int = 10) -> Rivals | None:
        """Other providers' APIs that do the same job, by tool id or URL."""
        return self.run(queries.rivals(tool, limit))

    def verdicts(self, url: str) -> list[Verdict]:
        """Why a URL, or everything on a host, is or is not listed."""
        return self.run(queries.verdicts(url))

    def changes(self, cursor: str | None = None, limit: int = 100) -> Changes:
        """Change events. Pass the result's `next_cursor` to get exactly what came after."""
        return self.run(queries.changes(cursor, limit))

    def run(self, query: queries.Query[T]) -> T:
        """Carries the requests of a query, and gives its result."""
        try:
            request = next(query)
            while True:
                with self._server.reaching(self._http):
                    response = self._http.send(request.built_by(self._http))
                request = query.send(response)
        except StopIteration as finished:
            return cast(T, finished.value)


class AsyncClient:
    """The same as `Client`, with methods to await."""

    def __init__(self, url: str, token: str | None = None, *, timeout_seconds: float = 30) -> None:
        self._server = Server(url, token, timeout_seconds)
        self._http = httpx.AsyncClient(**self._server.http_settings)

    def __repr__(self) -> str:
        return f"AsyncClient({self._server.name!r})"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def resolve(
        self,
        need: str,
        *,
        input: Mapping[str, Any] | None = None,
        limit: int = 5,
        prefer: Prefer = "match",
        **constraints: Unpack[Constraints],
    ) -> Plan:
        """Plan which API to call. Raises InvalidIntent for a constraint that is unknown or of the wrong type."""
        return await self.run(queries.resolve(need, input, limit, prefer, constraints))

    async def capability(self, tool: str) -> Dossier | None:
        """Terms, health and history, by tool id or URL."""
        return await self.run(queries.capability(tool))

    async def topics(self) -> Topics:
        """What the catalogue has in each topic."""
        return await self.run(queries.topics())

    async def browse(
        self,
        topic: str | None = None,
        *,
        sort: str | None = None,
        fold: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Capabilities:
        """A page of capabilities. `sort` is price, latency, uptime or newest. `fold` leaves out copies."""
        return await self.run(queries.browse(topic, sort, fold, limit, cursor))

    async def rivals(self, tool: str, limit: int = 10) -> Rivals | None:
        """Other providers' APIs that do the same job, by tool id or URL."""
        return await self.run(queries.rivals(tool, limit))

    async def verdicts(self, url: str) -> list[Verdict]:
        """Why a URL, or everything on a host, is or is not listed."""
        return await self.run(queries.verdicts(url))

    async def changes(self, cursor: str | None = None, limit: int = 100) -> Changes:
        """Change events. Pass the result's `next_cursor` to get exactly what came after."""
        return await self.run(queries.changes(cursor, limit))

    async def run(self, query: queries.Query[T]) -> T:
        """Carries the requests of a query, and gives its result."""
        try:
            request = next(query)
            while True:
                with self._server.reaching(self._http):
                    response = await self._http.send(request.built_by(self._http))
                request = query.send(response)
        except StopIteration as finished:
            return cast(T, finished.value)
