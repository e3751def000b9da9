"""Templates, the filters that they use, and the headers that every page carries."""

import json
from datetime import datetime
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from catalogue.model.checklist import checklist
from catalogue.model.reasons import Reason
from catalogue.model.terms import Option, is_gateway
from catalogue.web.curl import curl_line

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _with_code(advice: str | None) -> Markup:
    """Our own advice, with its `backticks` as code."""
    parts = (advice or "").split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def _when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else "never"


def _span(seconds: int) -> str:
    size, unit = next((pair for pair in ((86_400, "d"), (3_600, "h"), (60, "min")) if seconds >= pair[0]), (1, "s"))
    return f"{seconds // size} {unit}"


_templates = Environment(
    loader=PackageLoader("catalogue.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "when": _when,
    "span": _span,
    "count": "{:,}".format,
    "percent": lambda share: "no data" if share is None else f"{share:.1%}".replace(".0%", "%"),
    "ms": lambda latency: "no data" if latency is None else f"{latency:,} ms",
    "pretty": lambda value: json.dumps(value, indent=2),
    "price": lambda stated: Option.of(stated).price,
    "fix": lambda reason: _with_code(Reason(reason).fix),
    "advice": _with_code,
    "curl": curl_line,
    "checklist": checklist,
}
_templates.tests["gateway"] = is_gateway


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(
        _templates.get_template(f"{template}.html").render(
            section=template, base=request.scope.get("root_path", ""), **values
        ),
        status,
        _HEADERS,
    )


def error_page(request: Request, status: int, message: str) -> HTMLResponse:
    return page(request, "error", status, message=message, code=status, simulated=False)
