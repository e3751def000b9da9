"""Probing a paid MCP tool through the guarded fetcher. That means really calling it, so only a seed can ask for it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from catalogue.base import limits
from catalogue.base.jsontext import Json, JsonError, as_list, as_object, dig, dump, parse_records
from catalogue.model.target.reasons import ProbeReason, WarningCode
from catalogue.model.target.targets import Outcome, ProbeJob, Sample, StoredExchange, StoredWarning
from crawler.admission.admit import admit
from crawler.admission.challenge import NotAdmitted, challenge_of, require_v2, strict_object
from crawler.inputs import least_value
from crawler.net.messages import Answer, FetchRequest, NoAnswer, Send, exchange_of
from crawler.probe.statuses import status_outcome
from crawler.sanitise import clean_text

# The official TypeScript client reads a challenge in an error with this code, and the Python one does not.
ELICITATION_CODE = -32042

_PROTOCOL = "2025-06-18"
_TOOL_PAGES = 20
_HEADER_VALUE = re.compile(r"[!-~]{1,1024}")
_EVENT_END = re.compile(r"\r?\n\r?\n")


class NoReply(Exception):
    """The exchange ended at the level of HTTP."""

    def __init__(self, answer: Answer | NoAnswer) -> None:
        self.answer = answer


class McpSession:
    def __init__(self, url: str, send: Send, headers: dict[str, str]) -> None:
        self._url, self._send, self._number = url, send, 0
        self._headers = headers | {"content-type": "application/json", "accept": "application/json, text/event-stream"}
        self.steps: list[StoredExchange] = []
        self.last: Answer | None = None

    async def open(self) -> None:
        client = {"name": "tollmap", "version": version("tollmap")}
        reply = await self.request(
            "initialize", {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": client}
        )
        agreed = {
            "mcp-protocol-version": dig(reply, "result", "protocolVersion"),
            "mcp-session-id": self.last and self.last.headers.get("mcp-session-id"),
        }
        self._headers |= {
            name: value for name, value in agreed.items() if isinstance(value, str) and _HEADER_VALUE.fullmatch(value)
        }
        await self._send(self._ask({"method": "notifications/initialized"}))

    async def describe(self, name: str) -> Json | None:
        """The server's own entry for a tool: empty if it lists no tools, and None if it lists others only."""
        params: Json = {}
        for _ in range(_TOOL_PAGES):
            result = as_object((await self.request("tools/list", params, limits.MANIFEST_BYTES)).get("result"))
            if tool := next((tool for tool in as_list(result.get("tools")) if dig(tool, "name") == name), None):
                return as_object(tool)
            if not result.get("nextCursor"):
                return None if "tools" in result else {}
            params = {"cursor": result["nextCursor"]}
        return {}

    async def request(self, method: str, params: Json, max_bytes: int = limits.ANSWER_BODY_BYTES) -> Json:
        self._number += 1
        number = self._number

        def has_reply(body: bytes) -> bool:
            return body.endswith((b"\n\n", b"\r\n\r\n")) and _reply_text(body[-max_bytes:], number) is not None

        request = replace(
            self._ask({"id": number, "method": method, "params": params}), max_body_bytes=max_bytes, until=has_reply
        )
        answer = await self._send(request)
        self.steps.append(
            exchange_of(
                request,
                answer,
                {"method": method} | ({"arguments": params["arguments"]} if "arguments" in params else {}),
            )
        )
        if isinstance(answer, NoAnswer) or answer.status != 200:
            raise NoReply(answer)
        self.last = answer
        if (text := _reply_text(answer.body, number)) is None:
            raise NotAdmitted(answer.body_fault or ProbeReason.NOT_MCP, f"{method} got no JSON-RPC reply")
        return strict_object(text, method)

    def _ask(self, message: Json) -> FetchRequest:
        return FetchRequest("POST", self._url, dict(self._headers), dump({"jsonrpc": "2.0"} | message).encode())


def _reply_text(body: bytes, number: int) -> str | None:
    for text in _messages(body.decode(errors="replace")):
        try:
            message = as_object(parse_records(text))
        except JsonError:
            continue
        if message.get("id") == number and ("result" in message or "error" in message):
            return text
    return None


def _messages(body: str) -> Iterator[str]:
    if body.lstrip().startswith("{"):
        yield body
        return
    for event in _EVENT_END.split(body):
        yield "\n".join(line[5:] for line in event.split("\n") if line.startswith("data:"))


def challenge_in(reply: Json) -> Json | None:
    """An unpaid call gets the challenge as an error result, or as a JSON-RPC error with code 402 or -32042."""
    result = as_object(reply.get("result"))
    if dig(reply, "error", "code") in (402, ELICITATION_CODE):
        data = dig(reply, "error", "data")
        return _as_challenge(data) or _as_challenge(dig(data, "x402"))
    if result.get("isError") is not True:
        return None
    text = dig(next(iter(as_list(result.get("content"))), None), "text")
    stated = _as_challenge(result.get("structuredContent"))
    if stated is None and isinstance(text, str) and text.lstrip().startswith("{") and '"x402Version"' in text:
        return _as_challenge(strict_object(text, "content[0].text"))
    return stated


def _as_challenge(value: Any) -> Json | None:
    return value if isinstance(value, dict) and "x402Version" in value and "accepts" in value else None


async def probe_tool(job: ProbeJob, send: Send, now: int) -> Outcome:
    session = McpSession(job.address.url, send, job.hints.get("sample", {}).get("headers", {}))
    try:
        outcome = await _call(job, session)
    except NotAdmitted as refusal:
        called = "arguments" in session.steps[-1]["body"] and refusal.reason in (
            ProbeReason.NOT_MCP,
            ProbeReason.BODY_TOO_LARGE,
        )
        outcome = Outcome(ProbeReason.RAN if called else refusal.reason, refusal.message, refusal.field)
    except NoReply as ended:
        answer = ended.answer
        outcome = (
            Outcome(answer.reason, answer.message)
            if isinstance(answer, NoAnswer)
            else status_outcome("POST", answer, now)
        )
    outcome.steps = session.steps
    return outcome


async def _call(job: ProbeJob, session: McpSession) -> Outcome:
    await session.open()
    tool = await session.describe(job.mcp_tool)
    if tool is None:
        return Outcome(ProbeReason.NOT_FOUND, "the server lists no tool of that name")
    samples: tuple[object, ...] = (
        (job.worked or {}).get("body", {}),
        {},
        job.hints.get("sample", {}).get("body"),
        least_value(tool.get("inputSchema")),
    )
    tried: list[Json] = []
    for arguments in map(as_object, samples):
        if arguments in tried:
            continue
        tried.append(arguments)
        try:
            reply = await session.request("tools/call", {"name": job.mcp_tool, "arguments": arguments})
        except NoReply as ended:
            if isinstance(ended.answer, NoAnswer) or ended.answer.status != 402:
                raise
            return _admitted(job, challenge_of(ended.answer), tool, arguments, ended.answer.latency_ms)
        if challenge := challenge_in(reply):
            latency_ms = session.last.latency_ms if session.last else 0
            outcome = _admitted(job, require_v2(challenge), tool, arguments, latency_ms)
            if dig(reply, "error", "code") == ELICITATION_CODE:
                message = f"the challenge is in JSON-RPC error {ELICITATION_CODE}"
                outcome.warnings.append(StoredWarning(code=WarningCode.MCP_ERROR_CODE, message=message, field="error"))
            return outcome
        if "result" in reply and dig(reply, "result", "isError") is not True:
            return Outcome(ProbeReason.RAN, "the tool ran unpaid")
    return Outcome(ProbeReason.NEEDS_INPUT, "the tool answered every sample with an error")


def _admitted(job: ProbeJob, challenge: Json, tool: Json, arguments: Json, latency_ms: int) -> Outcome:
    """What the server's own tool list says stands in for what the challenge leaves out."""
    extensions = as_object(challenge.get("extensions"))
    bazaar = as_object(extensions.get("bazaar"))
    listed = {"type": "mcp", "inputSchema": tool.get("inputSchema")} | as_object(dig(bazaar, "info", "input"))
    bazaar = bazaar | {"info": as_object(bazaar.get("info")) | {"input": listed}}
    terms, warnings = admit(challenge | {"extensions": extensions | {"bazaar": bazaar}}, "POST", None, job.hints)
    if (own := clean_text(tool.get("description"))) and terms.description in ("", f"Tool: {job.mcp_tool}"):
        terms = replace(terms, description=own)
        warnings = [warning for warning in warnings if warning["field"] != "resource.description"]
    worked = Sample(body=arguments) if arguments else None
    return Outcome(ProbeReason.VALID, warnings=warnings, terms=terms, worked=worked, latency_ms=latency_ms)
