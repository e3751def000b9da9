"""A column that holds JSON as ASCII text, so that both databases keep it alike."""

from typing import Any

from sqlalchemy import ColumnElement, Dialect, Text, TypeDecorator, type_coerce

from catalogue.base.jsontext import dump, load


class JsonText(TypeDecorator[Any]):
    """None is stored as JSON's null."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return dump(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else load(value)


class OptionalJsonText(JsonText):
    """None is stored as SQL's NULL."""

    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else dump(value)


def as_text(column: ColumnElement[Any]) -> ColumnElement[str]:
    """The stored text of a JSON column, for a reader that compares it or parses it only when it must."""
    return type_coerce(column, Text).label(column.key)
