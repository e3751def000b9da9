"""The guard around the official async client and its httpx transport."""

from typing import Any

import httpx
from x402.http.clients.httpx import x402AsyncTransport

from tollmap_client.clients import AsyncClient
from tollmap_client.guarding.call import (
    ANSWER_SECONDS,
    Call,
    PaidRedirects,
    at_best,
    current,
    hook_once,
    is_streamed,
    making,
)


def guarded_client(client: Any, url: str, token: str, timeout_seconds: float) -> httpx.AsyncClient:
    server = AsyncClient(url, token, timeout_seconds=timeout_seconds)
    hook_once(client, _reserve)
    return httpx.AsyncClient(transport=_Guarded(client, server), timeout=ANSWER_SECONDS)


async def _reserve(context: Any) -> None:
    call = current()
    await call.server.run(call.reserve(context))


class _Payer:
    """Stands in for the client, and lets no payment out that the server has not accepted."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    async def create_payment_payload(self, required: Any) -> Any:
        call = current()
        while True:
            try:
                payment = await self._client.create_payment_payload(required)
            except Exception as error:
                required = call.after(error, required)
            else:
                await call.server.run(call.signed(payment))
                return payment


class _Reporting(httpx.AsyncHTTPTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        call = current()
        if not call.is_paying:
            return await super().handle_async_request(request)
        try:
            response = await super().handle_async_request(request)
            body = None if is_streamed(response.headers) else await response.aread()
        except (httpx.ReadError, httpx.ReadTimeout, httpx.RemoteProtocolError, httpx.DecodingError) as error:
            with at_best():
                await call.server.run(call.report_silence(timed_out=isinstance(error, httpx.ReadTimeout)))
            raise
        with at_best():
            await call.server.run(call.report(response.status_code, response.headers, body))
        return response


class _Guarded(x402AsyncTransport):
    def __init__(self, client: Any, server: AsyncClient) -> None:
        payer: Any = _Payer(client)
        super().__init__(payer, _Reporting())
        self._server, self._redirects = server, PaidRedirects()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        with making(Call(request.method, str(request.url), self._server), httpx.HTTPError) as call:
            call.has_paid = self._redirects.take(call.url)
            try:
                send = self._transport.handle_async_request if call.has_paid else super().handle_async_request
                response = await send(request)
            finally:
                with at_best():
                    await self._server.run(call.release())
        self._redirects.note(call, response.status_code, response.headers)
        call.require_proof(response)
        return response

    async def aclose(self) -> None:
        await self._server.aclose()
        await super().aclose()
