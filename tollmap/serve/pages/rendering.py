"""Templates, the filters that they use, numbered pages, and the headers that every page carries."""

import json
from datetime import datetime
from typing import Annotated, Any, NamedTuple

from fastapi import Query, Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from catalogue.history.texts import text_differences
from catalogue.model import units
from catalogue.model.payment.money import DOLLAR_DECIMALS, canonical_network, is_test_network, network_name, stablecoin
from catalogue.model.payment.terms import Option, is_gateway, requirements_hash
from catalogue.model.plan import Route
from catalogue.model.target.reasons import ProbeReason, checklist
from tollmap.serve.api.site import Site

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}

PageNumber = Annotated[int, Query(ge=1, le=10**6)]


def _with_code(advice: str | None) -> Markup:
    """Our own advice, with its `backticks` as code."""
    parts = (advice or "").split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def _when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else "never"


def readable_json(value: Any, indent: int | None = None) -> str:
    """With real letters. Only what cannot be seen is escaped."""
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return "".join(letter if letter.isprintable() or letter == "\n" else json.dumps(letter)[1:-1] for letter in text)


def _cost(route: Route) -> tuple[str, str]:
    """The amount, and then what it is paid in."""
    network = canonical_network(route.network)
    if (coin := stablecoin(network, route.asset)) is None:
        return "Not in dollars", route.price
    amount = ("up to " if route.scheme == "upto" else "") + units.dollars(int(route.max_cost), coin.decimals)
    return amount, f"{'test ' if is_test_network(network) else ''}{coin.symbol} on {network_name(network)}"


_templates = Environment(
    loader=PackageLoader("tollmap.serve.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "when": _when,
    "span": units.time_span,
    "count": "{:,}".format,
    "counted": units.counted,
    "percent": lambda share: "no data" if share is None else units.percent(share),
    "chance": units.whole_percent,
    "dollars": lambda millionths: units.dollars(int(millionths), DOLLAR_DECIMALS),
    "ms": lambda latency: "no data" if latency is None else f"{latency:,} ms",
    "json": readable_json,
    "price": lambda stated: Option.of(stated).price,
    "cost": _cost,
    "hash": requirements_hash,
    "fix": lambda reason: _with_code(ProbeReason(reason).fix),
    "advice": _with_code,
    "checklist": checklist,
    "differences": text_differences,
}
_templates.tests["gateway"] = is_gateway
_templates.tests["on_test_network"] = lambda stated: is_test_network(canonical_network(stated["network"]))


def base_of(request: Request) -> str:
    """The sub-path that every link starts with."""
    return str(request.scope.get("root_path", ""))


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    site: Site = request.app.state.site
    is_demo = template != "error" and site.catalogue.is_simulated  # an error page must not need the database
    shared = {"section": template, "base": base_of(request), "whom_to_ask": site.whom_to_ask, "simulated": is_demo}
    text = _templates.get_template(f"{template}.html").render(shared | values)
    return HTMLResponse(text.encode(errors="replace"), status, _HEADERS)


def error_page(request: Request, status: int, message: str) -> HTMLResponse:
    return render(request, "error", status, message=message, code=status)


class Pager(NamedTuple):
    number: int
    size: int
    total: int

    @classmethod
    def of(cls, asked: int, size: int, total: int) -> "Pager":
        """A page past the end is the last one."""
        return cls(min(asked, cls(1, size, total).last), size, total)

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def end(self) -> int:
        return min(self.total, self.start + self.size)
