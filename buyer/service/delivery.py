"""Whether a paid answer is what its merchant declared. Whatever the verdict, all of the answer is kept.

Honest merchants' schemas are often sloppy, so only the shape counts: types and required members. A null may stand
anywhere below the top, extra members are fine, a number may come as text or text as a number, and the whole may come
inside an envelope such as `{"data": ...}`. Formats, patterns, bounds and enumerations are not checked.
"""

import base64
import json
import re
from typing import Any

from buyer.protocol import Delivery, Received
from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object
from catalogue.base.wire import Reply
from catalogue.model.target.reasons import ProbeReason
from catalogue.schemas.safety import follow
from crawler.net.messages import Answer
from crawler.sanitise import clean_text, excerpt

REDIRECTS = (301, 302, 303, 307, 308)

# These describe the connection or the payment, and say nothing of what was bought.
_PLUMBING = re.compile(
    r"connection|keep-alive|transfer-encoding|content-length|content-type|date|server|vary|alt-svc"
    r"|access-control-.*|(x-)?payment-.*"
)
_INFLATED = ("gzip", "x-gzip", "deflate")
_LOOKS_LIKE_HTML = re.compile(rb"\s*<(!doctype html|html|head|body)\b", re.IGNORECASE)
_JSON_STREAMS = ("text/event-stream", "application/x-ndjson", "application/jsonl")
_UNLABELLED = ("", "application/octet-stream")
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+*-]+")

_LONGEST_ERROR = 256 * 1024
_OF_AN_ERROR = {"ok", "status", "error", "message", "code", "detail", "details", "hint", "requestId", "request_id"}

_MOST_STEPS = 50_000
_ITEMS_CHECKED = 100
_ENVELOPES = ("data", "result", "results", "output", "response")
_NUMERAL = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_KINDS = {"object", "array", "string", "number", "integer", "boolean", "null"}


class DeclaredOutput(Reply):
    """What the merchant said of its output before it was paid."""

    media_type: str = ""
    output_schema: Json | None = None
    output_example: Any = None

    @property
    def expected_type(self) -> str:
        """With no media type, a schema or a structured example means JSON."""
        if stated := _essence(self.media_type):
            return stated
        has_structure = isinstance(self.output_example, dict | list)
        has_structure |= (self.output_schema or {}).get("type") in ("object", "array")
        return "application/json" if has_structure else ""

    @property
    def members(self) -> list[str]:
        """The members of its output, where that is an object."""
        return list(as_object(self.output_example) or as_object((self.output_schema or {}).get("properties")))


def delivery_of(answer: Answer, declared: DeclaredOutput) -> Delivery:
    """The verdict on a final answer. A ticket is neither a delivery nor a failure, since its result is not seen."""
    fault = _fault(answer, declared)
    is_ticket = points_onward(answer) or (answer.status == 202 and not fault)
    is_ticket |= answer.status == 201 and bool(answer.headers.get("location")) and fault is not None
    if is_ticket:
        note = f"it answered {answer.status} with a ticket, and the result is not where tollmap can collect it"
        return Delivery(state="referred", note=note, **dict(received(answer)))
    return Delivery(state="failed" if fault else "delivered", note=fault, **dict(received(answer)))


def points_onward(answer: Answer) -> bool:
    return answer.status in (202, *REDIRECTS) and bool(answer.headers.get("location"))


def challenge_in(answer: Answer) -> Json:
    """What a refusal says in its PAYMENT-REQUIRED header, sound or not."""
    try:
        return as_object(json.loads(base64.b64decode(answer.headers.get("payment-required", ""))))
    except (ValueError, RecursionError):
        return {}


def received(answer: Answer) -> Received:
    headers = {name: value for name, value in answer.headers.items() if not _PLUMBING.fullmatch(name)}
    if headers.get("content-encoding", "").lower() in _INFLATED:
        del headers["content-encoding"]
    return Received(
        status=answer.status,
        content_type=clean_text(answer.headers.get("content-type"), 100) or None,
        headers=headers,
        body_base64=base64.b64encode(answer.body).decode(),
    )


def _fault(answer: Answer, declared: DeclaredOutput) -> str | None:
    if not 200 <= answer.status < 300:
        reason = _reason_given(answer)
        return f"it answered {answer.status}: {reason}" if reason else f"it answered {answer.status}"
    if answer.body_fault is ProbeReason.BODY_TOO_LARGE:
        return f"it was cut at our limit of {len(answer.body):,} bytes, which --max-answer-mib raises"
    if answer.body_fault:
        return f"it broke off after {len(answer.body):,} bytes ({answer.body_fault})"
    if says_it_failed(answer, declared):
        return f"it answered {answer.status}, and says that it failed: {excerpt(answer.body)}"
    promised_output = declared.output_schema or declared.output_example
    if answer.status == 202 and promised_output and answer.body.strip() in (b"{}", b"[]", b"null"):
        return "it sent an empty ticket in place of its output"
    if not answer.body:
        return None if answer.status == 204 and not promised_output else "it sent nothing"
    if answer.status == 202:  # a ticket for the work, and not yet the output that was declared
        return _json_fault(answer, DeclaredOutput()) if _is_json(declared.expected_type) else None
    if _is_json(declared.expected_type):
        return _json_fault(answer, declared)
    return _media_type_fault(answer, declared.expected_type)


def says_it_failed(answer: Answer, declared: DeclaredOutput) -> bool:
    """An API may report on something else that is not `ok`, so that counts only beside an error."""
    try:
        said = as_object(json.loads(answer.body, strict=False)) if len(answer.body) <= _LONGEST_ERROR else {}
    except (ValueError, RecursionError):
        return False
    example = as_object(declared.output_example)
    if said.get("success") is False:
        return example.get("success") is not False
    is_bare_error = bool(said.get("error") or said.get("message")) and said.keys() <= _OF_AN_ERROR
    return is_bare_error and (said.get("ok") is False or said.get("status") == "error")


def _json_fault(answer: Answer, declared: DeclaredOutput) -> str | None:
    """The body decides, since many servers label JSON as text."""
    if _sent_type(answer) in _JSON_STREAMS:
        return None
    try:
        value = json.loads(answer.body, strict=False)
    except (ValueError, RecursionError):
        return f"JSON was declared, and it sent {_sent_type(answer) or 'something'} that is not JSON"
    if _is_error_in_place_of(declared.output_example, value):
        return f"it sent an error in place of its output: {excerpt(answer.body)}"
    schema = declared.output_schema
    # A schema that the merchant's own example breaks is a mistake, and no promise.
    if schema is None or (declared.output_example is not None and misfit(schema, declared.output_example)):
        return None
    where = misfit(schema, value)
    return where and f"it breaks the declared output schema: {where}"


def _is_error_in_place_of(example: Any, value: Any) -> bool:
    """Whether an answer states an error, and has none of the members of the merchant's example."""
    if not (isinstance(example, dict) and isinstance(value, dict) and example):
        return False
    return bool(value.get("error")) and not example.keys() & value.keys()


def _media_type_fault(answer: Answer, expected: str) -> str | None:
    sent = _sent_type(answer)
    family = expected.partition("/")[0]
    if not expected or sent == expected:
        return None
    if sent != "text/html":
        if sent in _UNLABELLED or expected in _UNLABELLED:
            return None
        if family == "text" and (_is_json(sent) or sent.endswith("xml")):
            return None
        if expected.endswith("xml") and sent.endswith("xml"):
            return None
        if sent.startswith(f"{family}/") and not _is_json(sent):
            return None
    elif family == "text" and not _LOOKS_LIKE_HTML.match(answer.body):
        return None  # Express and Flask label any string as HTML
    return f"{expected} was declared, and it sent {sent}"


def _sent_type(answer: Answer) -> str:
    return "text/html" if _LOOKS_LIKE_HTML.match(answer.body) else _essence(answer.headers.get("content-type", ""))


def _reason_given(answer: Answer) -> str:
    """A refused payment has its reason in a new challenge, and any other refusal in the body."""
    error = challenge_in(answer).get("error")
    return excerpt(answer.body if error is None else str(error))


def _essence(media_type: str) -> str:
    found = _MEDIA_TYPE.match(media_type.strip().lower())
    return found[0] if found else ""


def _is_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json"))


def misfit(schema: Json, value: Any) -> str | None:
    """Where the value has the wrong shape, or None. What lies past the work limit is given the benefit of the doubt."""
    fault = _whole_misfit(schema, value)
    wrapped = [value[name] for name in _ENVELOPES if name in value] if fault and isinstance(value, dict) else []
    return None if any(_whole_misfit(schema, inner) is None for inner in wrapped) else fault


def _whole_misfit(schema: Json, value: Any) -> str | None:
    declared = as_object(schema.get("properties"))
    if value is None:
        return "the output is null"
    if fault := _Walk(schema).misfit(schema, value, "output", 0):
        return fault
    if declared and isinstance(value, dict) and all(value.get(name) is None for name in declared):
        return "the output has none of the declared members"
    return None


class _Walk:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._steps = 0

    def misfit(self, schema: Any, value: Any, where: str, depth: int) -> str | None:
        self._steps += 1
        if value is None or not isinstance(schema, dict) or self._steps > _MOST_STEPS or depth > limits.JSON_DEPTH:
            return None
        stated = schema.get("type")
        kinds = [str(kind) for kind in (stated if isinstance(stated, list) else [stated]) if str(kind) in _KINDS]
        if kinds and not any(_is_a(kind, value) for kind in kinds):
            return f"{where} is not of type {' or '.join(kinds)}"
        for keyword in ("anyOf", "oneOf"):
            forms = as_list(schema.get(keyword))
            if forms and all(self.misfit(form, value, where, depth + 1) for form in forms):
                return f"{where} has none of the declared forms"
        for name in as_list(schema.get("required")) if isinstance(value, dict) else ():
            if isinstance(name, str) and name not in value:
                return f"{where}.{name[:60]} is missing"
        for part, member, place in self._parts(schema, value, where):
            if fault := self.misfit(part, member, place, depth + 1):
                return fault
        return None

    def _parts(self, schema: Json, value: Any, where: str) -> list[tuple[Any, Any, str]]:
        """Each further schema that applies, with the value that it applies to and that value's place."""
        whole = [follow(self._root, schema.get("$ref")), *as_list(schema.get("allOf"))]
        parts = [(part, value, where) for part in whole if part]
        if isinstance(value, dict):
            members = as_object(schema.get("properties")).items()
            parts += [(part, value[name], f"{where}.{name[:60]}") for name, part in members if name in value]
        if isinstance(value, list):
            parts += [(schema.get("items"), item, f"{where}[{n}]") for n, item in enumerate(value[:_ITEMS_CHECKED])]
        return parts


def _is_a(kind: str, value: Any) -> bool:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    match kind:
        case "number" | "integer":
            return is_number or (isinstance(value, str) and bool(_NUMERAL.fullmatch(value)))
        case "string":
            return is_number or isinstance(value, str)
        case "boolean":
            return isinstance(value, bool)
        case "array":
            return isinstance(value, list)
        case _:
            return kind == "object" and isinstance(value, dict)
