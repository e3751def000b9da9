"""Opt-outs in robots.txt. Only groups that name us count: `*` does not cover a URL that its owner advertised."""

from functools import lru_cache
from urllib.parse import urljoin

from protego import Protego

from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR
from catalogue.model.address import Address, parse_address
from catalogue.model.target.targets import OriginState
from crawler.net.messages import Answer, FetchRequest, NoAnswer

AGENT = "tollmap"
_PATIENCE = 1 / 3
_MAX_RULES = 1_000


def own_rules(robots_txt: str) -> str:
    rules: list[str] = []
    ours = in_agent_lines = False
    for line in robots_txt.splitlines():
        field, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        if field.lower() == "user-agent":
            ours = (ours and in_agent_lines) or value.lower().partition("/")[0] == AGENT
            in_agent_lines = True
        elif field.lower() in ("allow", "disallow"):
            in_agent_lines = False
            if ours and value.isprintable():
                rules.append(f"{field}: {value[: limits.URL_CHARS]}")
    return "\n".join(rules[:_MAX_RULES])


@lru_cache(maxsize=256)
def _parsed(rules: str) -> Protego:
    return Protego.parse(f"User-agent: {AGENT}\n{rules}")


def allows(rules: str, url: str) -> bool:
    return not rules or _parsed(rules).can_fetch(url, AGENT)


def address_for(place: Address) -> Address:
    return place._replace(path="/robots.txt", query="")


def request_for(address: Address, *, internal: bool = False) -> FetchRequest:
    headers = {"accept": "text/plain"}
    return FetchRequest(
        "GET", address.url, headers, max_body_bytes=limits.ROBOTS_BYTES, patience=_PATIENCE, internal=internal
    )


def moved_to(asked: Address, answer: Answer | NoAnswer) -> Address | None:
    if isinstance(answer, NoAnswer) or not 300 <= answer.status < 400 or "location" not in answer.headers:
        return None
    try:
        return parse_address(urljoin(asked.url, answer.headers["location"]))
    except ValueError:
        return None


def take_answer(state: OriginState, answer: Answer | NoAnswer, now: int) -> None:
    """When the file cannot be read, the rules that we had stay in force."""
    if not isinstance(answer, Answer) or answer.status == 429 or answer.status >= 500:
        state.robots_due_at = now + HOUR
        return
    state.robots = own_rules(answer.body.decode("utf-8-sig", "replace")) if answer.status == 200 else ""
    state.robots_due_at = now + DAY
