"""Rewrite the Python client's types from the server's own: `python -m clients.generate`."""

from pathlib import Path
from typing import Any

from datamodel_code_generator import generate
from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core import core_schema

from buyer.guard.wire import Reservation
from catalogue.base.jsontext import Json
from catalogue.base.wire import Problem
from catalogue.history.dossier import Dossier
from catalogue.intent.constraints import Constraints
from catalogue.model.browsing import Rivals, Topics
from catalogue.model.plan import Resolution
from catalogue.query.records import Capabilities, Changes, Verdicts

PACKAGE = Path(__file__).parent / "python" / "tollmap_client"

# The replies that the client reads. Whatever they refer to comes with them.
_REPLIES = (Resolution, Dossier, Topics, Capabilities, Rivals, Verdicts, Changes, Reservation, Problem)
_HEADER = '''"""{subject}

`make docs` writes this file from the server's models, so do not edit it.
Each list of codes also takes any other string, since a newer server may have more of them.
"""'''


class _Schemas(GenerateJsonSchema):
    """Pydantic's schemas, without titles that repeat a name, and with the defaults that a function makes."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> Any:
        factory = schema.get("default_factory")
        return factory() if factory in (list, dict) else super().get_default_value(schema)


def sources() -> dict[Path, str]:
    """The text of each generated file. The schemas have Python's names, which the client spells for the wire itself."""
    return {PACKAGE / "models.py": _replies(), PACKAGE / "constraints.py": _constraints()}


def _replies() -> str:
    replies = [(reply, "serialization") for reply in _REPLIES]
    _, schema = models_json_schema(replies, by_alias=False, schema_generator=_Schemas)
    return _python(
        schema,
        "The server's replies.",
        output_model_type="pydantic_v2.BaseModel",
        base_class="tollmap_client.wire.Reply",
        output_datetime_class="datetime",
        skip_root_model=True,
        use_type_alias=True,
    )


def _constraints() -> str:
    schema = Constraints.model_json_schema(by_alias=False)
    schema["properties"]["max_cost"]["type"] = ["integer", "string"]  # the client writes a whole number as digits
    return _python(
        schema,
        "The keyword arguments of `resolve`.",
        output_model_type="typing.TypedDict",
        use_generic_container_types=True,
        use_closed_typed_dict=False,
        use_total_false_for_typed_dict=True,
        collapse_root_models=True,
    )


def _python(schema: Json, subject: str, **options: Any) -> str:
    source = generate(
        schema,
        input_file_type="jsonschema",
        allow_remote_refs=False,
        target_python_version="3.11",
        custom_file_header=_HEADER.format(subject=subject),
        enum_field_as_literal="all",
        open_enums="all",
        field_constraints=True,
        strict_nullable=True,
        use_schema_description=True,
        use_field_description=True,
        use_single_line_docstring=True,
        disable_future_imports=True,
        formatters=["ruff-check", "ruff-format"],
        settings_path=PACKAGE,
        **options,
    )
    return f"{source}\n"


if __name__ == "__main__":
    for path, source in sources().items():
        path.write_text(source, encoding="utf-8")
