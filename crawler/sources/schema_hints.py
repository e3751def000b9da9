"""The schemas that a source gives for a route, kept as hints in case its 402 declares none."""

from typing import Any

from catalogue.base import limits
from catalogue.base.jsontext import Json, dump, nests_too_deeply
from catalogue.model.call.request import BodyType
from catalogue.model.payment.terms import SchemaSource
from catalogue.model.target.targets import Hints, SourceSchemas
from catalogue.schemas.forms import file_names
from catalogue.schemas.safety import follow
from crawler.admission.declared_schemas import real_schema
from crawler.sanitise import clean_literal, clean_schema

_MOST_VALUES = 2_000
_MOST_LEVELS = 20
_FILES_KEPT = 20


def body_hints(body_type: BodyType | None, schema: Any) -> Hints:
    """How a probe must encode its body, where that is not as JSON."""
    hints = Hints()
    if body_type and body_type != "json":
        hints["body_type"] = body_type
    if body_type == "form-data" and (files := file_names(schema)[:_FILES_KEPT]):
        hints["files"] = [clean_literal(name[:200]) for name in files]
    return hints


def schema_hints(source: SchemaSource, parts: Json, output: Any, document: Any) -> Hints:
    """`document` is what their references point into. Schemas that are too large are left out."""
    writer = _Writer(document)
    written = {place: writer.written_out(schema) for place, schema in (parts | {"output": output}).items()}
    real = {place: schema for place, schema in written.items() if real_schema(schema)}
    if not real or writer.left < 0 or nests_too_deeply(real) or len(dump(real)) > limits.SCHEMA_BYTES:
        return Hints()
    cleaned = {place: clean_schema(schema) for place, schema in real.items()}
    output = cleaned.pop("output", None)
    schemas = SourceSchemas(source=source, parts=cleaned)
    if output:
        schemas["output"] = output
    return Hints(schemas=schemas)


class _Writer:
    """A writer of schemas with no references, which stops after a fixed number of values."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self.left = _MOST_VALUES

    def written_out(self, value: Any, taken: tuple[str, ...] = (), level: int = 0) -> Any:
        """A reference that leads nowhere, or back to itself, becomes a schema that allows anything."""
        self.left -= 1
        if level > _MOST_LEVELS:
            self.left = -1
        if self.left < 0:
            return None
        if isinstance(value, list):
            return [self.written_out(member, taken, level + 1) for member in value[:_MOST_VALUES]]
        if not isinstance(value, dict):
            return value
        reference = value.get("$ref")
        if not isinstance(reference, str):
            return {key: self.written_out(member, taken, level + 1) for key, member in value.items() if self.left >= 0}
        target = None if reference in taken else follow(self._document, reference)
        return self.written_out(target, (*taken, reference), level + 1) if isinstance(target, dict) else {}
