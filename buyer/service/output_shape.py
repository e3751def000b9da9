"""A lenient check of an answer against its declared schema.

Honest merchants' schemas are often sloppy, so only the shape counts: types and required members. A null may stand
anywhere below the top, extra members are fine, a number may come as text or text as a number, and the whole may come
inside an envelope such as `{"data": ...}`. Formats, patterns, bounds and enumerations are not checked.
"""

import re
from typing import Any

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object
from catalogue.schemas.safety import follow

_MOST_STEPS = 50_000
_ITEMS_CHECKED = 100
_ENVELOPES = ("data", "result", "results", "output", "response")
_NUMERAL = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_KINDS = {"object", "array", "string", "number", "integer", "boolean", "null"}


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
