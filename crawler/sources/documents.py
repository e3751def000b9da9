"""Fetching a source's JSON, with the patience that a listing deserves and a probe does not."""

import asyncio
from typing import Any

from catalogue.base.jsontext import JsonError, parse_records
from catalogue.model.reasons import Reason
from crawler.net.messages import FetchRequest, NoAnswer, Send
from crawler.sources.tally import SourceFailed

_BACKOFF_SECONDS = (0.25, 0.5, 1, 2, 4)
_PASSING = frozenset({Reason.BROKEN, Reason.CONNECT, Reason.TIMEOUT, Reason.SERVER_ERROR, Reason.RATE_LIMITED})
_ONE_RETRY = frozenset({Reason.CONNECT, Reason.TIMEOUT})


class Moved(SourceFailed):
    def __init__(self, location: str) -> None:
        super().__init__(Reason.ODD_STATUS, f"it has moved to {location[:200]!a}; put that URL in the seeds")
        self.location = location


async def fetch_json(send: Send, request: FetchRequest, *, retry: bool) -> Any:
    """The pacer adds any Retry-After to the waits here."""
    for attempt, wait in enumerate(_BACKOFF_SECONDS if retry else ()):
        try:
            return await _fetch_once(send, request)
        except SourceFailed as failure:
            if failure.reason not in _PASSING or (attempt and failure.reason in _ONE_RETRY):
                raise
        await asyncio.sleep(wait)
    return await _fetch_once(send, request)


async def _fetch_once(send: Send, request: FetchRequest) -> Any:
    answer = await send(request)
    if isinstance(answer, NoAnswer):
        hint = "; for your own network, pass --unsafe-allow-network CIDR" * (answer.reason is Reason.UNSAFE_ADDRESS)
        raise SourceFailed(answer.reason, answer.message + hint)
    if answer.status != 200:
        by_status = {404: Reason.NOT_FOUND, 410: Reason.NOT_FOUND, 429: Reason.RATE_LIMITED}
        reason = by_status.get(answer.status, Reason.SERVER_ERROR if answer.status >= 500 else Reason.ODD_STATUS)
        if 300 <= answer.status < 400 and "location" in answer.headers:
            raise Moved(answer.headers["location"])
        raise SourceFailed(reason, f"answered {answer.status}")
    if answer.body_fault is Reason.BODY_TOO_LARGE:
        raise SourceFailed(answer.body_fault, f"sent more than {request.max_body_bytes:,} bytes")
    if answer.body_fault:
        raise SourceFailed(answer.body_fault, "the body never arrived whole")
    try:
        return parse_records(answer.body.decode("utf-8-sig", "replace"))
    except JsonError as error:
        raise SourceFailed("not_json", f"sent something that is not JSON: {error}") from None
