"""The layout of an input: where each key of one flat input goes in a request."""

from typing import Any, Literal, NamedTuple

from catalogue.base.jsontext import Json

BodyType = Literal["json", "form-data", "text"]

BODY_METHODS = frozenset({"POST", "PUT", "PATCH"})
# The input key that holds a body which is not an object, such as a text.
WHOLE_BODY = "body"

_SPELLINGS: dict[str, BodyType] = {
    "json": "json",
    "application/json": "json",
    "form-data": "form-data",
    "multipart-form-data": "form-data",
    "multipart/form-data": "form-data",
    "text": "text",
    "text/plain": "text",
}
_STORED_KEYS = ("bodyType", "inQuery", "files", "isWholeBody", "fixedInPath")


class InputLayout(NamedTuple):
    """What a merchant declared of its request, beyond the schema.

    `in_query` names the keys that a route with a body takes in its query, and `files` the form fields that are files.
    `fixed_in_path` has the segments of the listed URL that the merchant says are values of its parameters.
    """

    body_type: BodyType = "json"
    in_query: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    is_whole_body: bool = False
    fixed_in_path: tuple[str, ...] = ()

    @classmethod
    def of(cls, stored: Json | None) -> "InputLayout":
        stated = stored or {}
        return cls(
            body_type=stated.get("bodyType", "json"),
            in_query=tuple(stated.get("inQuery", ())),
            files=tuple(stated.get("files", ())),
            is_whole_body=stated.get("isWholeBody", False),
            fixed_in_path=tuple(stated.get("fixedInPath", ())),
        )

    @property
    def stored(self) -> Json | None:
        """Only what differs from the usual layout."""
        parts = zip(_STORED_KEYS, self, USUAL_LAYOUT, strict=True)
        unusual = {key: value for key, value, usual in parts if value != usual}
        return {key: list(value) if isinstance(value, tuple) else value for key, value in unusual.items()} or None


USUAL_LAYOUT = InputLayout()


def body_type_of(stated: Any) -> BodyType | None:
    """The body type that a `bodyType` or a media type names, if it is one that we can send."""
    return _SPELLINGS.get(stated.lower()) if isinstance(stated, str) else None
