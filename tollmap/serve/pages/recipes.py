"""Lines to copy, which ask this server for the plan that a page shows."""

import json
import shlex
from typing import NamedTuple

from fastapi import Request
from pydantic.alias_generators import to_snake

from catalogue.base.jsontext import Json
from tollmap.serve.api.site import Site
from tollmap.serve.pages.rendering import base_of, readable_json


class Recipes(NamedTuple):
    """`mcp_server` is for an MCP client's settings, and `mcp_arguments` are those of `tollmap_resolve`."""

    mcp_server: str
    mcp_arguments: str
    python: str
    http: str
    needs_token: bool


def recipes(request: Request, site: Site, intent: Json) -> Recipes:
    """A token is never shown. The lines read it from TOLLMAP_TOKEN."""
    server = f"{request.url.scheme}://{request.url.netloc}{base_of(request)}"
    keywords = {name: value for name, value in intent.items() if name not in ("need", "constraints")}
    keywords |= {to_snake(name): value for name, value in intent["constraints"].items()}
    arguments = ", ".join([repr(intent["need"]), *(f"{name}={value!r}" for name, value in keywords.items())])
    python = (
        "import tollmap\n\n"
        f"plan = tollmap.connect({server!r}).resolve({arguments})\n"
        "print(plan.selected.request.url if plan.selected else plan.why_none)"
    )
    body = readable_json(intent)
    http = shlex.join(["curl", "--globoff", f"{server}/v1/resolve", "--data-raw", body])
    http += " --header 'Content-Type: application/json'"
    mcp: Json = {"type": "http", "url": f"{server}/mcp"}
    if site.needs_token:
        http += ' --header "Authorization: Bearer $TOLLMAP_TOKEN"'
        mcp["headers"] = {"Authorization": "Bearer ${TOLLMAP_TOKEN}"}
    return Recipes(json.dumps({"mcpServers": {"tollmap": mcp}}), body, python, http, site.needs_token)
