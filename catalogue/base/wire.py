"""Base classes for what crosses a boundary, and readable messages for what is refused there."""

import base64
import difflib
from collections.abc import Iterable
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from catalogue.base.errors import InputError
from catalogue.base.jsontext import dump, parse_strict


class Reply(BaseModel):
    """The base of every model that we send out: snake_case in Python, camelCase on the wire."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class Strict(BaseModel):
    """The base of every model that we are sent: it takes no unknown key, and converts no value to another type."""

    model_config = ConfigDict(
        alias_generator=to_camel, serialize_by_alias=True, extra="forbid", strict=True, frozen=True
    )


class Fault(Reply):
    """One mistake in a request or a file: the field, what is wrong, and the key that was probably meant."""

    field: str
    message: str
    suggestion: str | None = None

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


def nearest(word: str, choices: Iterable[str]) -> str | None:
    folded = {_fold(choice): choice for choice in choices}
    matches = difflib.get_close_matches(_fold(word)[:100], folded, n=1, cutoff=0.5)
    return folded[matches[0]] if matches else None


def faults(error: ValidationError, model: type[BaseModel]) -> list[Fault]:
    """One fault a field. An unknown key comes first, since it often explains a missing one."""
    details = sorted(error.errors(include_url=False), key=lambda detail: detail["type"] != "extra_forbidden")
    return [_fault(detail, model) for detail in details[:20]]


def _fault(detail: ErrorDetails, root: type[BaseModel]) -> Fault:
    steps = [f"[{part}]" if isinstance(part, int) else f".{_printable(part)}" for part in detail["loc"]]
    path = "".join(steps)[1:]  # without the leading dot
    if detail["type"] == "missing":
        return Fault(field=path, message="is required")
    if detail["type"] != "extra_forbidden":
        message = detail["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
        if detail["type"] in ("model_type", "dict_type"):
            message = "must be an object of keys and values"
        return Fault(field=path, message=message)
    return _unknown_key(path, detail, root)


def _unknown_key(path: str, detail: ErrorDetails, root: type[BaseModel]) -> Fault:
    """Suggests the same key one level down if there is one, and otherwise the nearest spelling."""
    *parents, key = detail["loc"]
    model: type[BaseModel] | None = root
    for part in parents:
        if isinstance(part, str) and model:
            model = _keys(model).get(part, model) or model
    keys = _keys(model or root)
    inner = {f"{outer}.{name}": name for outer, child in keys.items() if child for name in _keys(child)}
    misplaced = next((full for full, name in inner.items() if _fold(name) == _fold(str(key))), None)
    suggestion = misplaced or nearest(str(key), keys)
    advice = f"did you mean {suggestion}?" if suggestion else f"the keys here are {', '.join(keys)}"
    return Fault(field=path, message=f"unknown key; {advice}", suggestion=suggestion)


def _keys(model: type[BaseModel]) -> dict[str, type[BaseModel] | None]:
    return {field.alias or name: _model_in(field.annotation) for name, field in model.model_fields.items()}


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if get_origin(annotation) in (Annotated, Union, UnionType, list, dict):
        return next(filter(None, map(_model_in, get_args(annotation))), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None


def _fold(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "").strip()


def _printable(key: str) -> str:
    return key[:100] if key.isprintable() else ascii(key[:100])


class Problem(Reply):
    error: str = Field(examples=["invalid_intent"])
    message: str
    fields: list[Fault] = Field(default_factory=list)


def cursor_of(place: int | str | list[int]) -> str:
    return base64.urlsafe_b64encode(dump(place).encode()).decode().rstrip("=")


def place_of(cursor: str | None, start: Any) -> Any:
    """What a cursor holds, which must be of the same type as `start`."""
    if cursor is None:
        return start
    try:
        place = parse_strict(base64.urlsafe_b64decode(cursor + "==").decode())
    except ValueError:
        place = None
    numbers = place if isinstance(place, list) else [] if isinstance(place, str) and place.isprintable() else [place]
    if type(place) is not type(start) or not all(type(number) is int and 0 <= number < 2**63 for number in numbers):
        raise InputError("cursor: is not one that this query gave")
    return place
