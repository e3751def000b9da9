"""Probing a paid MCP tool. That means really calling it, so only a seed can ask for it."""

from dataclasses import replace

from catalogue.base.jsontext import Json, as_object, dig
from catalogue.model.target.reasons import Reason, WarningCode
from catalogue.model.target.targets import Job, Outcome, Sample, StoredWarning
from crawler.admission.admit import admit
from crawler.admission.challenge import NotAdmitted, challenge_of, require_v2
from crawler.inputs.from_schema import least_value
from crawler.net.messages import NoAnswer, Send
from crawler.probe.mcp_session import ELICITATION_CODE, McpSession, NoReply, challenge_in
from crawler.probe.statuses import status_outcome
from crawler.sanitise import clean_text


async def probe_tool(job: Job, send: Send, now: int) -> Outcome:
    session = McpSession(job.address.url, send, job.hints.get("sample", {}).get("headers", {}))
    try:
        outcome = await _call(job, session)
    except NotAdmitted as refusal:
        called = "arguments" in session.steps[-1]["body"] and refusal.reason in (Reason.NOT_MCP, Reason.BODY_TOO_LARGE)
        outcome = Outcome(Reason.RAN if called else refusal.reason, refusal.message, refusal.field)
    except NoReply as ended:
        answer = ended.answer
        outcome = (
            Outcome(answer.reason, answer.message)
            if isinstance(answer, NoAnswer)
            else status_outcome("POST", answer, now)
        )
    outcome.steps = session.steps
    return outcome


async def _call(job: Job, session: McpSession) -> Outcome:
    await session.open()
    tool = await session.describe(job.mcp_tool)
    if tool is None:
        return Outcome(Reason.NOT_FOUND, "the server lists no tool of that name")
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
            return _judged(job, challenge_of(ended.answer), tool, arguments, ended.answer.latency_ms)
        if challenge := challenge_in(reply):
            latency_ms = session.last.latency_ms if session.last else 0
            outcome = _judged(job, require_v2(challenge), tool, arguments, latency_ms)
            if dig(reply, "error", "code") == ELICITATION_CODE:
                message = f"the challenge is in JSON-RPC error {ELICITATION_CODE}"
                outcome.warnings.append(StoredWarning(code=WarningCode.MCP_ERROR_CODE, message=message, field="error"))
            return outcome
        if "result" in reply and dig(reply, "result", "isError") is not True:
            return Outcome(Reason.RAN, "the tool ran unpaid")
    return Outcome(Reason.NEEDS_INPUT, "the tool answered every sample with an error")


def _judged(job: Job, challenge: Json, tool: Json, arguments: Json, latency_ms: int) -> Outcome:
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
    return Outcome(Reason.VALID, warnings=warnings, terms=terms, worked=worked, latency_ms=latency_ms)
