"""Route templates. One is trusted only when it matches the path that was really probed."""

import re
from typing import Any
from urllib.parse import unquote

from catalogue.model.address import Address, UrlError, parse_address

_WELL_FORMED = re.compile(r"/[a-zA-Z0-9_/:.\-~%]{1,1000}")
_PARAMETER = re.compile(r":[A-Za-z_]\w*", re.ASCII)
# SDKs write a paywall's wildcard as :var1, and the routes under one paywall are different APIs.
_WILDCARD = re.compile(r":var\d+")


class UntrustedTemplate(ValueError):
    pass


def match_template(template: Any, asked: Address) -> tuple[Address, dict[str, str]]:
    """The template as an address, and the value that each parameter had in the probed path."""
    if not isinstance(template, str) or not _WELL_FORMED.fullmatch(template):
        raise UntrustedTemplate("is not a path")
    decoded = template
    for _ in range(5):
        decoded = unquote(decoded)
    if ".." in decoded or "://" in decoded:
        raise UntrustedTemplate("is not a plain path")
    try:
        address = parse_address(asked.origin + template)
    except UrlError:
        raise UntrustedTemplate("is not a path") from None
    wanted, got = address.path.split("/"), asked.path.split("/")
    values = {part[1:]: unquote(value) for part, value in zip(wanted, got, strict=False) if _PARAMETER.fullmatch(part)}
    fixed = [(part, value) for part, value in zip(wanted, got, strict=False) if not _PARAMETER.fullmatch(part)]
    if len(wanted) != len(got) or any(part != value for part, value in fixed) or len(values) + len(fixed) != len(got):
        raise UntrustedTemplate("does not match the path that was probed")
    if not all(value and value.isprintable() for value in values.values()):
        raise UntrustedTemplate("does not match the path that was probed")
    if values and (any(map(_WILDCARD.fullmatch, wanted)) or not any(part for part, _ in fixed)):
        raise UntrustedTemplate("is a wildcard, which may cover different APIs")
    return address, values
