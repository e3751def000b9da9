"""The base of the generated models: snake_case in Python, camelCase on the wire."""

from pydantic import BaseModel, ConfigDict


def wire_name(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


class Reply(BaseModel):
    """A part of a server's reply. Keys that a newer server adds are kept in `model_extra`."""

    model_config = ConfigDict(alias_generator=wire_name, populate_by_name=True, extra="allow", protected_namespaces=())
