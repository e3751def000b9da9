"""What a job's body says of its progress. Many servers answer 200 throughout, and a result can have a `status` too."""

import json
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from catalogue.base.jsontext import Json, as_object

Stage = Literal["working", "failed", "finished", "other"]

# The first that fits decides. They are matched against a word in lower case, with only its letters.
_STAGES: dict[Stage, re.Pattern[str]] = {
    "failed": re.compile("fail|error|cancel|time[d]?out|abort|crash|^expired$|^rejected$"),
    "working": re.compile(
        "^accepted$|pending|queue|running|processing|progress|start|generating|rendering|waiting|submitted|scheduled"
        "|retry|working|initiali|^notready$|^incomplete$"
    ),
    "finished": re.compile("^(complete|succe|done|finished|ready|ok$)"),
}
_IS_OVER = re.compile("complete|finished|done|succeeded", re.IGNORECASE)
_FLAGS = ("done", "ready", "finished", "completed")
# A member with such a name is about the job, and no part of its result.
_ABOUT_A_JOB = re.compile(
    "job|task|status|state|progress|percent|queue|retry|poll|estimate|created|updated|started|message|detail|reason"
    f"|error|^(id|eta|ok|success|url|links|code|position|{'|'.join(_FLAGS)})$",
    re.IGNORECASE,
)
_LINK_TO_RESULT = re.compile("(result|output|response|download)_?(url|uri|link)", re.IGNORECASE)
_ENVELOPES = ("job", "task", "data", "operation")
_STATUS_DOCUMENT_BYTES = 64 * 1024


class JobProgress(NamedTuple):
    """`stage` is None where the body states none. `content` names the members that could be part of a result."""

    stage: Stage | None
    content: set[str]
    has_error: bool
    link: str | None


def progress_in(body: bytes) -> JobProgress:
    outer = _document(body)
    inner = next((as_object(outer[name]) for name in _ENVELOPES if _stage_of(as_object(outer.get(name)))), {})
    if _IS_OVER.match(str(outer.get("status"))):  # what it holds is then the result, whatever its own status
        inner = {}
    members = {name: value for name, value in outer.items() if value is not inner} | inner
    links = (value for name, value in members.items() if _LINK_TO_RESULT.fullmatch(name) and isinstance(value, str))
    return JobProgress(
        stage=_stage_of(inner) or _stage_of(outer),
        content=content_among(name for name, value in members.items() if value not in (None, "", [], {})),
        has_error=bool(members.get("error")),
        link=next(links, None),
    )


def content_among(members: Iterable[str]) -> set[str]:
    return {name for name in members if not _ABOUT_A_JOB.search(name) and not _LINK_TO_RESULT.fullmatch(name)}


def _stage_of(document: Json) -> Stage | None:
    stated = document.get("status", document.get("state"))
    if isinstance(stated, str):
        word = re.sub("[^a-z]", "", stated.lower())
        return next((stage for stage, pattern in _STAGES.items() if pattern.search(word)), "other")
    flags = [document.get(flag) for flag in _FLAGS]
    if any(flag is False for flag in flags):
        return "working"
    return "failed" if any(flag is True for flag in flags) and document.get("error") else None


def _document(body: bytes) -> Json:
    try:
        return as_object(json.loads(body)) if len(body) <= _STATUS_DOCUMENT_BYTES else {}
    except (ValueError, RecursionError):
        return {}
