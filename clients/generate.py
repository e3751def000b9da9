"""Rewrite the Python client's models from the server's OpenAPI document: `python -m clients.generate`."""

import keyword
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory

from catalogue.base.jsontext import Json
from catalogue.query.catalogue import Catalogue
from catalogue.store.db.database import Database
from tollmap.serve.daemon import Serving

MODELS = Path(__file__).parent / "python" / "tollmap_client" / "models.py"

# The replies that the client reads. Whatever they refer to comes with them.
_REPLIES = ("Resolution", "Dossier", "Verdicts", "Changes", "Problem")
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_FORMATS = {"date-time": "datetime", "date": "date"}
_LINE_CHARS = 112
_HEAD = '''"""The server's replies and constraints.

`make docs` writes this file from the server's OpenAPI document, so do not edit it.
Each list of codes also takes any other string, since a newer server may have more of them.
"""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, Literal, TypeAlias, TypedDict

from pydantic import Field

from tollmap_client.wire import Reply
'''


def openapi_document() -> Json:
    with TemporaryDirectory() as folder:
        database = Database(str(Path(folder) / "empty.db"), create=True)
        try:
            return Serving(Catalogue(database), "127.0.0.1").app().openapi()
        finally:
            database.close()


def models_source(document: Json) -> str:
    schemas = document["components"]["schemas"]
    writer = _Writer(schemas)
    for name in _REPLIES:
        writer.define(name)
    constraints = writer.keywords("Constraints")
    source = "\n\n".join([_HEAD, *writer.definitions.values(), constraints])
    without_unused_imports = _ruff(source, "check", "--select", "F401", "--fix")
    return _ruff(without_unused_imports, "format")


class _Writer:
    """Turns schemas into Python. Each of `definitions` comes after those that it refers to."""

    def __init__(self, schemas: Json) -> None:
        self._schemas = schemas
        self.definitions: dict[str, str] = {}

    def define(self, name: str) -> str:
        if name not in self.definitions:
            schema = self._schemas[name]
            self.definitions[name] = self._model(name, schema) if "properties" in schema else self._alias(name, schema)
        return name

    def keywords(self, name: str) -> str:
        """A request's schema as the type of `**keywords`."""
        lines = []
        for key, member in self._schemas[name]["properties"].items():
            annotation = self._type(member).replace("list[", "Sequence[")
            if key == "maxCost":  # the client writes a whole number as the digits that the server wants
                annotation = f"int | {annotation}"
            lines += [f"{_python_name(key)}: {annotation}", *_docstring(member)]
        return _class(f"{name}(TypedDict, total=False)", self._schemas[name], lines)

    def _alias(self, name: str, schema: Json) -> str:
        return "\n".join([f"{name}: TypeAlias = {self._type(schema)}", *_docstring(schema)])

    def _model(self, name: str, schema: Json) -> str:
        lines = []
        for key, member in schema["properties"].items():
            annotation = self._type(member)
            if key not in schema.get("required", ()):
                annotation = _with_default(annotation, member)
            lines += [f"{_python_name(key)}: {annotation}", *_docstring(member)]
        return _class(f"{name}(Reply)", schema, lines)

    def _type(self, schema: Json) -> str:
        match schema:
            case {"$ref": reference}:
                return self.define(reference.rpartition("/")[2])
            case {"anyOf": choices} | {"oneOf": choices}:
                return " | ".join(dict.fromkeys(map(self._type, choices)))
            case {"enum": values, "type": kind}:
                return f"Literal[{', '.join(map(repr, values))}] | {_SCALARS[kind]}"
            case {"type": "array"}:
                return f"list[{self._type(schema.get('items', {}))}]"
            case {"type": "object", "additionalProperties": dict(values)}:
                return f"dict[str, {self._type(values)}]"
            case {"type": "object"}:
                return "dict[str, Any]"
            case {"type": kind}:
                return _FORMATS.get(schema.get("format", ""), _SCALARS[kind])
        return "Any"


def _with_default(annotation: str, schema: Json) -> str:
    """OpenAPI leaves out a default that is None, or that a function makes."""
    if isinstance(schema.get("default"), str | int | float):
        return f"{annotation} = {schema['default']!r}"
    if schema.get("type") == "array":
        return f"{annotation} = Field(default_factory=list)"
    if schema.get("type") == "object":
        return f"{annotation} = Field(default_factory=dict)"
    if annotation == "Any" or annotation.endswith("| None"):
        return f"{annotation} = None"
    return f"{annotation} | None = None"


def _python_name(key: str) -> str:
    """As the server's own models spell it: `p95Ms` is `p95_ms`, and `breakingChanges30d` is `breaking_changes_30d`."""
    name = re.sub(r"(?=[A-Z])|(?<=[a-z]{2})(?=[0-9])", "_", key).lower()
    return f"{name}_" if keyword.iskeyword(name) else name


def _class(signature: str, schema: Json, lines: list[str]) -> str:
    body = "\n".join([*_docstring(schema), *lines])
    return f"class {signature}:\n{textwrap.indent(body, '    ')}"


def _docstring(schema: Json) -> list[str]:
    """The lines of one, or none if the schema has no description."""
    text = schema.get("description", "").replace("\\", "\\\\").replace('"', '\\"')
    if not text:
        return []
    lines = textwrap.wrap(f'"""{" ".join(text.split())}', _LINE_CHARS)
    return [f'{lines[0]}"""'] if len(lines) == 1 else [*lines, '"""']


def _ruff(source: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename", str(MODELS)]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


if __name__ == "__main__":
    MODELS.write_text(models_source(openapi_document()), encoding="utf-8")
