"""The MCP protocol around the tools: strict arguments, progress, cancellation, and questions for the owner."""

import asyncio
import json
import logging
import threading
from collections.abc import Sequence
from contextvars import ContextVar
from importlib.metadata import version
from itertools import count
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError
from starlette.requests import Request

from buyer.client.caller import current_caller
from buyer.errors import NeedsConsent
from catalogue.base.errors import InputError, TollmapError
from catalogue.base.jsontext import Json
from catalogue.base.wire import faults
from catalogue.intent.profile import Profile
from catalogue.intent.typed import strict_constraints
from tollmap.mcp.tools import UNTRUSTED_NOTE, Tool, ToolAnswer

log = logging.getLogger(__name__)

_PROGRESS_SECONDS = 2
_AGREE = {"type": "boolean", "title": "Pay on these terms", "default": False}
_YES_OR_NO = {"type": "object", "properties": {"agree": _AGREE}, "required": ["agree"]}

http_request: ContextVar[Request] = ContextVar("http_request")
# The terms that the owner has agreed to during this call. They come from the client, and never from a tool's arguments.
agreed_terms: ContextVar[frozenset[str]] = ContextVar("agreed_terms", default=frozenset())


class _Call:
    """One call of a tool, as the buyer's `Caller`. `left` is set once the client has cancelled it, or has gone."""

    def __init__(self) -> None:
        self.left = threading.Event()

    def has_left(self) -> bool:
        return self.left.is_set()

    def receive(self, outcome: object) -> bool:
        return not self.has_left()


def create_server(tools: Sequence[Tool]) -> Server[Any]:
    """On the SDK's low-level server, because its high-level one silently drops an unknown argument."""
    by_name, described = {tool.name: tool for tool in tools}, [tool.described for tool in tools]

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=described)

    async def call_tool(
        context: Any, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if (tool := by_name.get(params.name)) is None:
            return _failure(f"There is no such tool. The tools are {', '.join(by_name)}.")
        http_request.set(context.request)
        try:
            arguments = tool.arguments.model_validate(_strict(params.arguments or {}, tool.profile))
        except InputError as error:
            return _failure(str(error))
        except ValidationError as error:
            return _failure("; ".join(map(str, faults(error, tool.arguments))))
        try:
            return await _with_consent(context, params, tool, arguments)
        except TollmapError as error:
            return _failure(str(error)[:2_000])
        except Exception:  # the SDK would blame the caller's arguments, and log nothing
            log.exception("%s failed", tool.name)
            return _failure("tollmap failed on this call. The server's log has the cause.")

    return Server(
        "tollmap",
        title="tollmap",
        version=version("tollmap"),
        instructions=UNTRUSTED_NOTE,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _with_consent(
    context: Any, params: types.CallToolRequestParams, tool: Tool, arguments: Any
) -> types.CallToolResult | types.InputRequiredResult:
    """Nothing is signed before the question, so the call is made again with the answer.

    In the modern protocol the client makes it again, and in the older one we do. A yes holds for those terms alone.
    """
    answers = dict(params.input_responses or {})
    agreed = set((params.request_state or "").split())
    while True:
        if not all(map(_is_yes, answers.values())):
            return _failure("NOT_APPROVED: The owner did not agree to these terms. Nothing was paid.")
        agreed |= answers.keys()
        agreed_terms.set(frozenset(agreed))
        try:
            return _shown(await _run(context, tool, arguments))
        except NeedsConsent as held:
            if not _can_ask(context):
                raise
            question = types.ElicitRequestFormParams(message=held.question, requested_schema=_YES_OR_NO)
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                asked: Json = {held.terms: types.ElicitRequest(params=question)}
                return types.InputRequiredResult(input_requests=asked, request_state=" ".join(agreed) or None)
            try:
                answers = {held.terms: await context.session.elicit_form(held.question, _YES_OR_NO, context.request_id)}
            except MCPError:
                raise held from None


def _can_ask(context: Any) -> bool:
    """A client that names no mode of elicitation takes forms."""
    ways = context.session.client_capabilities and context.session.client_capabilities.elicitation
    return ways is not None and (ways.form is not None or ways.url is None)


def _is_yes(answer: object) -> bool:
    if not isinstance(answer, types.ElicitResult):
        return False
    return answer.action == "accept" and (answer.content or {}).get("agree") is True


async def _run(context: Any, tool: Tool, arguments: Any) -> ToolAnswer:
    current_caller.set(call := _Call())
    ticking = asyncio.create_task(_tell_of_progress(context)) if tool.spends else None
    try:
        result = await asyncio.to_thread(tool.run, arguments)
    except asyncio.CancelledError:
        call.left.set()
        raise
    finally:
        if ticking:
            ticking.cancel()
    return result if isinstance(result, ToolAnswer) else ToolAnswer(result)


async def _tell_of_progress(context: Any) -> None:
    """This also keeps a client from timing out on a purchase that is still going."""
    for seconds in count(_PROGRESS_SECONDS, _PROGRESS_SECONDS):
        await asyncio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(
            seconds, message=f"Waiting for the merchant or the chain, {seconds} s so far."
        )


def _strict(arguments: Json, profile: Profile | None) -> Json:
    strict = dict(arguments)
    if isinstance(constraints := arguments.get("constraints"), dict):
        strict["constraints"] = _no_less_sure(strict_constraints(constraints, profile), profile)
    if isinstance(needs := arguments.get("needs"), list):
        asks = ({"need": one} if isinstance(one, str) else one for one in needs)
        strict["needs"] = [_strict(one, profile) if isinstance(one, dict) else one for one in asks]
    return strict


def _no_less_sure(constraints: Json, profile: Profile | None) -> Json:
    """A model may raise the confidence that selection takes. Only the owner may lower it, so that is ignored."""
    asked = constraints.get("minConfidence")
    if not isinstance(asked, int | float) or (profile and profile.intent_defaults.min_confidence is not None):
        return constraints
    from catalogue.search.judge import thresholds_in  # the ranking's libraries are slow to import

    is_lower = 0 <= asked < thresholds_in().selected
    return {name: value for name, value in constraints.items() if not (is_lower and name == "minConfidence")}


def _shown(answer: ToolAnswer) -> types.CallToolResult:
    facts = answer.facts | {"note": UNTRUSTED_NOTE}
    text = types.TextContent(type="text", text=json.dumps(facts, separators=(",", ":"), ensure_ascii=False))
    return types.CallToolResult(content=[text, *answer.attachments], structured_content=facts, is_error=answer.is_error)


def _failure(message: str) -> types.CallToolResult:
    return types.CallToolResult(is_error=True, content=[types.TextContent(type="text", text=message)])


async def serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
