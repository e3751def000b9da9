"""From a source's answer to its JSON, or to why there is none."""

from typing import Any

from catalogue.base import limits
from catalogue.base.jsontext import JsonError, parse_records
from catalogue.model.target.reasons import ProbeReason
from crawler.net.messages import Answer, NoAnswer
from crawler.sources.reading import SourceFailed

_BY_STATUS = {404: ProbeReason.NOT_FOUND, 410: ProbeReason.NOT_FOUND, 429: ProbeReason.RATE_LIMITED}


class Moved(SourceFailed):
    def __init__(self, location: str) -> None:
        place = location.partition("?")[0][:200]  # the query may hold the operator's key
        super().__init__(ProbeReason.ODD_STATUS, f"it has moved to {place!a}; put that URL in the seeds")
        self.location = location


class Malformed(SourceFailed):
    """It was meant to be JSON, unlike a page that a site gives for every unknown path."""


class Paywalled(SourceFailed):
    """It answered 402."""


def document_in(answer: Answer | NoAnswer) -> Any:
    """Raises SourceFailed unless the answer is a whole JSON document."""
    if isinstance(answer, NoAnswer):
        if answer.reason is ProbeReason.UNSAFE_ADDRESS:
            raise SourceFailed(
                answer.reason, f"{answer.message}; for your own network, set internal = true on its seed"
            )
        raise SourceFailed(answer.reason, answer.message)
    if 300 <= answer.status < 400 and "location" in answer.headers:
        raise Moved(answer.headers["location"])
    if answer.status == 402:
        raise Paywalled(ProbeReason.ODD_STATUS, "answered 402")
    if answer.status != 200:
        usual = ProbeReason.SERVER_ERROR if answer.status >= 500 else ProbeReason.ODD_STATUS
        raise SourceFailed(_BY_STATUS.get(answer.status, usual), f"answered {answer.status}")
    if answer.body_fault is ProbeReason.BODY_TOO_LARGE:
        raise SourceFailed(answer.body_fault, f"sent more than {len(answer.body):,} bytes")
    if answer.body_fault:
        raise SourceFailed(answer.body_fault, "the body never arrived whole")
    # A parsed value takes far more memory than its text, and each one follows one of these marks.
    if sum(map(answer.body.count, b",[{")) > limits.DOCUMENT_VALUES:
        raise SourceFailed(ProbeReason.BODY_TOO_LARGE, f"sent more than {limits.DOCUMENT_VALUES:,} values")
    text = answer.body.decode("utf-8-sig", "replace")
    try:
        return parse_records(text)
    except JsonError as error:
        failure = Malformed if text.lstrip().startswith(("{", "[")) else SourceFailed
        raise failure("not_json", f"sent something that is not JSON: {error}") from None
