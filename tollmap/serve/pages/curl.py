"""The curl line that shows a capability's 402 and pays nothing."""

import json
import re
import shlex
from collections.abc import Iterator

from catalogue.model.call.request import Request, encode_body, fields_of

# curl ends a field's name at the first `=`, and reads a file for what follows, so no other name is given to it.
_PLAIN_NAME = re.compile(r"\w[\w.\[\]-]*", re.ASCII)


def curl_line(request: Request) -> str:
    """Every word is quoted, and curl is told not to expand brackets or read @files."""
    words = ["curl", "--include", "--globoff"]
    if request.method != "GET":
        words += ["--request", request.method]
    return shlex.join([*words, *_body_words(request), request.url])


def _body_words(request: Request) -> Iterator[str]:
    if request.body_type is None:
        return
    if request.body_type != "form-data":
        encoded = encode_body(request.body_type, request.body)
        readable = json.dumps(request.body, separators=(",", ":"), ensure_ascii=False)
        content = readable if request.body_type == "json" and readable.isprintable() else encoded.content.decode()
        yield from ("--header", f"Content-Type: {encoded.content_type}", "--data-raw", content)
        return
    for name, field in fields_of(request.body):
        if not _PLAIN_NAME.fullmatch(name):
            continue
        if isinstance(field, str):
            yield from ("--form-string", f"{name}={field}")
        else:
            yield from ("--form", f"{name}=example;filename=example.txt")
