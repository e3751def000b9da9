"""Request bodies, encoded as their merchants declared."""

import base64
import hashlib
import mimetypes
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from catalogue.base.jsontext import Json, dump
from catalogue.model.layout import BodyType

_DATA_URL = re.compile(r"data:([\w.+-]{1,60}/[\w.+-]{1,100})?;base64,([A-Za-z0-9+/]*={0,2})", re.ASCII)
_UNSAFE_IN_A_NAME = re.compile(r'["\\\x00-\x1f\x7f]')


class Encoded(NamedTuple):
    """A body as it is sent."""

    content_type: str
    content: bytes


def parameter_text(value: Any) -> str:
    return value if isinstance(value, str) else dump(value)


def form_of(members: Json, files: Collection[str]) -> Json:
    """A form's fields. Each is a text, a file, or a list of those for a field that repeats."""
    form: Json = {}
    for name, value in members.items():
        field_of = _file_of if name in files else parameter_text
        if value is not None:
            form[name] = list(map(field_of, value)) if isinstance(value, list) else field_of(value)
    return form


def broken_files(members: Json, files: Collection[str]) -> list[str]:
    """The file inputs that begin as a base64 `data:` URL and are not one, and so would be sent as their own text."""
    given = ((name, parameter_text(value)) for name, value in fields_of(members) if name in files)
    return [name for name, text in given if _DATA_URL.match(text) and not _data_url(text)]


def fields_of(form: Json) -> Iterator[tuple[str, str | Json]]:
    for name, value in form.items():
        yield from ((name, field) for field in (value if isinstance(value, list) else [value]))


def encode_body(body_type: BodyType, body: Any) -> Encoded:
    """`body` is a request's: any JSON value, a text, or what `form_of` made."""
    if body_type == "form-data":
        return _multipart(body)
    if body_type == "text":
        return Encoded("text/plain; charset=utf-8", _utf8(body))
    return Encoded("application/json", dump(body).encode())


def _file_of(value: Any) -> Json:
    """The value is the file's content, as a base64 `data:` URL or as plain text. It is never a path to read."""
    text = parameter_text(value)
    if found := _data_url(text):
        media_type, content = found[1] or "application/octet-stream", found[2]
    else:
        media_type, content = "text/plain", base64.b64encode(_utf8(text)).decode()
    ending = mimetypes.guess_extension(media_type) or ""
    return {"filename": f"file{ending}", "contentType": media_type, "base64": content}


def _data_url(text: str) -> re.Match[str] | None:
    found = _DATA_URL.fullmatch(text)
    return found if found and len(found[2]) % 4 == 0 else None


def _multipart(form: Json) -> Encoded:
    """The boundary is a hash of the parts, so no part can hold it, and one input always makes the same bytes."""
    parts = [_part(name, field) for name, field in fields_of(form)]
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:40]
    line = f"--{boundary}".encode()
    content = b"".join(line + b"\r\n" + part + b"\r\n" for part in parts) + line + b"--\r\n"
    return Encoded(f"multipart/form-data; boundary={boundary}", content)


def _part(name: str, field: str | Json) -> bytes:
    escaped = _UNSAFE_IN_A_NAME.sub(lambda found: f"%{ord(found[0]):02X}", name)
    head = f'Content-Disposition: form-data; name="{escaped}"'
    if isinstance(field, str):
        return _utf8(f"{head}\r\n\r\n{field}")
    head += f'; filename="{field["filename"]}"\r\nContent-Type: {field["contentType"]}\r\n\r\n'
    return _utf8(head) + base64.b64decode(field["base64"])


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")
