"""The Python API for asyncio. All of its work runs in threads, even importing the rest of tollmap."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine, Generator
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from tollmap.threads import CallThreads, current_call

if TYPE_CHECKING:
    from buyer.client.context import ApprovalRequest, Approve
    from buyer.client.orders import Preview
    from buyer.client.purchases import Purchase
    from buyer.mandates.approver import Accepted
    from catalogue.base.jsontext import Json
    from catalogue.history.dossier import Dossier
    from catalogue.intent.intent import Prefer
    from catalogue.model.browsing import Rivals, Topics
    from catalogue.model.plan import Plan
    from catalogue.model.target.verdicts import Verdict
    from catalogue.query.records import Capabilities, Changes
    from catalogue.search.language_model import LanguageModel
    from tollmap.buying import Wallet
    from tollmap.client import Client, ConstraintArguments

T = TypeVar("T")

_QUERIES_AT_ONCE = 8
_PURCHASES_AT_ONCE = 32


class AsyncClient:
    """A `Client` with methods to await. `connect_async` makes one."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._queries = CallThreads(_QUERIES_AT_ONCE)
        self._purchases = CallThreads(_PURCHASES_AT_ONCE)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Waits for the calls that have begun, cancelled ones too, so that what was paid for reaches the ledger."""
        self._queries.is_closed = True
        self._purchases.is_closed = True
        await CallThreads(1).run(self._close)

    async def resolve(
        self,
        need: str,
        *,
        input: "Json | None" = None,
        limit: int = 5,
        prefer: "Prefer" = "match",
        **constraints: "Unpack[ConstraintArguments]",
    ) -> "Plan":
        """Raises InvalidIntent for a constraint that is unknown or of the wrong type."""
        return await self._queries.run(
            partial(self._client.resolve, need, input=input, limit=limit, prefer=prefer, **constraints)
        )

    async def do(
        self,
        need: str | None = None,
        *,
        tool: str | None = None,
        plan: "Plan | Preview | None" = None,
        input: "Json | None" = None,
        key: str | None = None,
        requote: bool = False,
        accept_changes: bool = False,
        prefer: "Prefer" = "match",
        **constraints: "Unpack[ConstraintArguments]",
    ) -> "Purchase":
        """Buy one call, as `Client.do` does. Raises BuyError unless it was delivered.

        Once it is cancelled, nothing is signed. A payment that was signed before is seen through, and the same call
        then gets its answer without paying again.
        """
        buy = partial(
            self._client.do,
            need,
            tool=tool,
            plan=plan,
            input=input,
            key=key,
            requote=requote,
            accept_changes=accept_changes,
            prefer=prefer,
            **constraints,
        )
        purchase = await self._purchases.run(partial(_for_the_task, buy))
        purchase.require_delivered()
        return purchase

    async def dry_run(
        self,
        need: str | None = None,
        *,
        tool: str | None = None,
        input: "Json | None" = None,
        accept_changes: bool = False,
        prefer: "Prefer" = "match",
        **constraints: "Unpack[ConstraintArguments]",
    ) -> "Preview":
        """What `do` would send and pay. Nothing is signed, reserved or sent to a merchant."""
        look = partial(
            self._client.dry_run,
            need,
            tool=tool,
            input=input,
            accept_changes=accept_changes,
            prefer=prefer,
            **constraints,
        )
        return await self._queries.run(look)

    async def accept(self, url: str, *, services: str | PathLike[str]) -> "Accepted":
        """Carry out a service's intent. Once it is cancelled no run begins, and one that has begun is finished."""
        carry_out = partial(self._client.accept, url, services=services)
        accepted = await self._purchases.run(partial(_for_the_task, carry_out))
        if error := accepted.error:
            raise error
        return accepted

    async def capability(self, tool: str) -> "Dossier | None":
        """Terms, health and history, by tool id or URL."""
        return await self._queries.run(partial(self._client.capability, tool))

    async def topics(self) -> "Topics":
        """What the catalogue has in each topic."""
        return await self._queries.run(self._client.topics)

    async def browse(
        self,
        topic: str | None = None,
        *,
        sort: str | None = None,
        fold: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> "Capabilities":
        """A page of capabilities. `sort` is price, latency, uptime or newest. `fold` leaves out copies."""
        page = partial(self._client.browse, topic, sort=sort, fold=fold, limit=limit, cursor=cursor)
        return await self._queries.run(page)

    async def rivals(self, tool: str, limit: int = 10) -> "Rivals | None":
        """Other providers' APIs that do the same job, by tool id or URL."""
        return await self._queries.run(partial(self._client.rivals, tool, limit))

    async def verdicts(self, url: str) -> "list[Verdict]":
        """Why a URL, or everything on a host, is or is not listed."""
        return await self._queries.run(partial(self._client.verdicts, url))

    async def changes(self, cursor: str | None = None, limit: int = 100) -> "Changes":
        """Pass the result's `next_cursor` to get exactly what came after."""
        return await self._queries.run(partial(self._client.changes, cursor, limit))

    def _close(self) -> None:
        self._queries.join()
        self._purchases.join()
        self._client.close()


def _for_the_task(spend: Callable[[], T]) -> T:
    """The buyer then asks the task before it signs, and hands it the outcome, good or bad, before it returns."""
    from buyer.client.caller import current_caller

    current_caller.set(current_call.get())
    return spend()


class Connecting(Coroutine[Any, Any, AsyncClient]):
    """What `connect_async` returns: a coroutine that gives a client, and that `async with` can also open and close."""

    def __init__(self, opening: Coroutine[Any, Any, AsyncClient]) -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, None, AsyncClient]:
        return self._opening.__await__()

    def send(self, value: Any) -> Any:
        return self._opening.send(value)

    def throw(self, *error: Any) -> Any:
        return self._opening.throw(*error)

    def close(self) -> None:
        self._opening.close()

    async def __aenter__(self) -> AsyncClient:
        self._client = await self._opening
        return self._client

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()


def connect_async(
    where: str | PathLike[str] | None = None,
    *,
    token: str | None = None,
    profile: str | PathLike[str] | None = None,
    wallet: "Wallet | None" = None,
    ledger: str | PathLike[str] | None = None,
    llm: "LanguageModel | None" = None,
) -> Connecting:
    """As `connect`, for `await` or `async with`. The wallet's `approve` hook may be an async function."""
    if wallet and wallet.approve:
        wallet = replace(wallet, approve=partial(_ask, wallet.approve))

    def open_client() -> "Client":
        from tollmap.client import connect

        client = connect(where, token=token, profile=profile, wallet=wallet, ledger=ledger, llm=llm)
        if not current_call.get().receive(client):
            client.close()
        return client

    async def opening() -> AsyncClient:
        return AsyncClient(await CallThreads(1).run(open_client))

    return Connecting(opening())


def _ask(approve: "Approve", request: "ApprovalRequest") -> bool:
    """A plain hook runs in the purchase's thread, where it may block. An async one runs on the loop."""
    answer: bool | Awaitable[bool] = approve(request)
    return current_call.get().ask(answer) if inspect.isawaitable(answer) else answer
