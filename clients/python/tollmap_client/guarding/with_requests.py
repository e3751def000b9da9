"""The guard around the official blocking client and its adapter for requests."""

from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import DecodeError, ProtocolError
from x402.http.clients.requests import x402HTTPAdapter

from tollmap_client.clients import Client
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


def guarded_session(client: Any, url: str, token: str, timeout_seconds: float) -> requests.Session:
    adapter = _Guarded(client, Client(url, token, timeout_seconds=timeout_seconds))
    hook_once(client, _reserve)
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, adapter)
    return session


def _reserve(context: Any) -> None:
    call = current()
    call.server.run(call.reserve(context))


class _Payer:
    """Stands in for the client, and lets no payment out that the server has not accepted."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    def create_payment_payload(self, required: Any) -> Any:
        call = current()
        while True:
            try:
                payment = self._client.create_payment_payload(required)
            except Exception as error:
                required = call.after(error, required)
            else:
                call.server.run(call.signed(payment))
                return payment


class _Reporting(HTTPAdapter):
    def send(self, request: requests.PreparedRequest, **settings: Any) -> requests.Response:  # type: ignore[override]
        call = current()
        if not call.is_paying:
            return super().send(request, **settings)
        settings["timeout"] = settings.get("timeout") or ANSWER_SECONDS
        try:
            response = super().send(request, **settings)
            body = None if settings.get("stream") or is_streamed(response.headers) else response.content
        except requests.RequestException as error:
            with at_best():
                call.server.run(call.report_silence(timed_out=not _was_cut_off(error)))
            raise
        with at_best():
            call.server.run(call.report(response.status_code, response.headers, body))
        return response


def _was_cut_off(error: requests.RequestException) -> bool:
    """Whether the merchant took the request and then broke the connection or the body."""
    return any(isinstance(cause, ProtocolError | DecodeError) for cause in error.args)


def _hold_body(request: requests.PreparedRequest) -> None:
    """A body is sent twice, and a file or a generator would be empty by the paid request."""
    body: Any = request.body
    if body is not None and not isinstance(body, str | bytes):
        parts = [body.read()] if hasattr(body, "read") else body
        request.body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
        request.headers.pop("Transfer-Encoding", None)
        request._body_position = None  # or a redirect would try to rewind the file
        request.prepare_content_length(request.body)


class _Guarded(x402HTTPAdapter, _Reporting):
    """The SDK's adapter sends through the next class, which here is `_Reporting`."""

    def __init__(self, client: Any, server: Client) -> None:
        payer: Any = _Payer(client)
        super().__init__(payer)
        self._server, self._redirects = server, PaidRedirects()

    def send(self, request: requests.PreparedRequest, **settings: Any) -> requests.Response:  # type: ignore[override]
        with making(Call(request.method or "GET", request.url or "", self._server), requests.RequestException) as call:
            call.has_paid = self._redirects.take(call.url)
            _hold_body(request)
            try:
                response = (_Reporting if call.has_paid else x402HTTPAdapter).send(self, request, **settings)
            finally:
                with at_best():
                    self._server.run(call.release())
        self._redirects.note(call, response.status_code, response.headers)
        call.require_proof(response)
        return response

    def close(self) -> None:
        self._server.close()
        super().close()
