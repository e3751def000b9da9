"""The files among a form's declared fields."""

from typing import Any

from catalogue.base.jsontext import Json, as_object, dig


def file_names(schema: Any) -> list[str]:
    properties = as_object(dig(schema, "properties"))
    return [name for name, member in properties.items() if _is_file(member) or _is_file(dig(member, "items"))]


def with_files_as_text(schema: Json) -> Json:
    """Sellers write `"type": "file"`, which is not JSON Schema. A caller gives a file's content as a string."""
    properties = as_object(schema.get("properties"))
    files = {name: member for name, member in properties.items() if dig(member, "type") == "file"}
    respelt = {name: member | {"type": "string", "format": "binary"} for name, member in files.items()}
    return schema | {"properties": properties | respelt} if files else schema


def _is_file(member: Any) -> bool:
    stated = as_object(member)
    is_raw_content = "contentMediaType" in stated and "contentEncoding" not in stated
    return stated.get("type") == "file" or stated.get("format") == "binary" or is_raw_content
