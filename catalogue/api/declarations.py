"""A capability's bazaar extension, rebuilt from its sanitised terms."""

from typing import Any

from catalogue.base.jsontext import Json, as_list, as_object
from catalogue.model.call.request import WHOLE_BODY, Endpoint
from catalogue.model.target.verdicts import Verdict
from catalogue.schemas.safety import DEFINITIONS


def declaration_of(verdict: Verdict) -> Json:
    """The input that got the 402 is its example, or else the merchant's own."""
    if verdict.mcp_tool:
        example = (verdict.quoted_for or {}).get("body", {})
        schema = verdict.input_schema or {}
        stated = {"type": "mcp", "toolName": verdict.mcp_tool, "inputSchema": schema, "example": example}
    else:
        stated = _http_example(verdict)
    schemas = {} if verdict.mcp_tool else _http_schemas(verdict.endpoint)
    info, parts = {"input": stated}, {"input": {"type": "object", "properties": schemas}}
    if verdict.output_schema or verdict.output_example:
        info["output"] = {"type": "json"} | ({"example": verdict.output_example} if verdict.output_example else {})
        parts["output"] = {"type": "object", "properties": {"example": verdict.output_schema or {"type": "object"}}}
    return {"info": info, "schema": {"type": "object", "properties": parts, "required": ["input"]}}


def _http_example(verdict: Verdict) -> Json:
    endpoint, quoted, example = verdict.endpoint, verdict.quoted_for or {}, as_object(verdict.input_example)
    query = endpoint.query_in(example)
    stated = {"type": "http", "method": verdict.method, "queryParams": quoted.get("query", query)}
    if endpoint.has_body:
        body: Any = {name: value for name, value in example.items() if name not in query}
        if endpoint.layout.is_whole_body:
            body = example.get(WHOLE_BODY, {})
        stated |= {"bodyType": endpoint.layout.body_type, "body": quoted.get("body", body)}
    if "path" in quoted:
        stated["pathParams"] = quoted["path"]
    return stated


def _http_schemas(endpoint: Endpoint) -> Json:
    """The one flat schema, taken apart again."""
    rest, schemas = endpoint.schema or {}, {}
    for place, names in (("pathParams", endpoint.address.parameters), ("queryParams", list(endpoint.layout.in_query))):
        part, rest = _split(rest, names)
        if part:
            schemas[place] = part
    if endpoint.layout.is_whole_body:
        rest = as_object(as_object(rest.get("properties")).get(WHOLE_BODY)) | _definitions(rest)
    schemas["body" if endpoint.has_body else "queryParams"] = rest or {"properties": {}}
    return schemas


def _split(schema: Json, names: list[str]) -> tuple[Json | None, Json]:
    """A schema of the named properties, and one of all the others."""
    properties, required = as_object(schema.get("properties")), as_list(schema.get("required"))
    taken = {name: properties[name] for name in names if name in properties}
    if not taken:
        return None, schema
    part = {"type": "object", "properties": taken, "required": [name for name in required if name in names]}
    others = {name: member for name, member in properties.items() if name not in taken}
    rest = schema | {"properties": others, "required": [name for name in required if name not in names]}
    return part | _definitions(schema), rest


def _definitions(schema: Json) -> Json:
    return {key: value for key, value in schema.items() if key in DEFINITIONS}
