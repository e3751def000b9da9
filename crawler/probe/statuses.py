"""What a status other than 402 says about a merchant."""

from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.targets import Outcome
from crawler.net.messages import Answer

BAD_INPUT = frozenset({400, 411, 415, 422})
_BY_STATUS = {
    404: ProbeReason.NOT_FOUND,
    405: ProbeReason.WRONG_METHOD,
    408: ProbeReason.TIMEOUT,
    410: ProbeReason.GONE,
    429: ProbeReason.RATE_LIMITED,
    **dict.fromkeys((401, 403, 406, 407, 451), ProbeReason.REFUSED),
    **dict.fromkeys(BAD_INPUT, ProbeReason.NEEDS_INPUT),
}


def status_outcome(method: str, answer: Answer, now: int) -> Outcome:
    status, said = answer.status, f"{method} was answered {answer.status}"
    if answer.headers.get("cf-mitigated") == "challenge":
        return Outcome(ProbeReason.REFUSED, f"{said} with a browser challenge")
    reason = _BY_STATUS.get(status, ProbeReason.SERVER_ERROR if status >= 500 else ProbeReason.ODD_STATUS)
    return Outcome(reason, said, retry_after_ms=answer.retry_after_ms(now) if status in (429, 503) else None)
