"""The input names that a merchant's refusal asks for."""

import json
import re
from collections.abc import Iterator
from typing import Any

from catalogue.base.jsontext import as_list

# A refusal of the input, and not of the payment or the route.
BAD_INPUT = (400, 422)

_BYTES_READ = 16 * 1024
_QUOTE = r"""["'`\\]*"""
_NAME = rf"{_QUOTE}[A-Za-z][\w-]{{0,31}}{_QUOTE}"
_NAMES = rf"({_NAME}(?:(?:, ?|,? (?:and|or) ){_NAME}){{0,11}})"
_KIND = r"(?:query |body |path )?(?:field|param(?:eter)?|argument|property|key|input)s?"
_SENTENCES = (
    re.compile(rf"\b(?:missing|required)(?: required)? {_KIND}(?:: ?| ){_NAMES}", re.I),
    re.compile(rf"(?<![\w-]){_NAMES}(?: {_KIND})? (?:is |are )?(?:required|missing)\b", re.I),
    re.compile(rf"\b(?:(?<!is )(?<!are )missing|provide|must include)(?: required)?:? (?:an? |the )?{_NAMES}", re.I),
)
_LISTS = ("required", "missing", "missingFields", "missing_fields", "requiredFields", "required_fields")
_NO_NAMES = frozenset(
    """a an and are argument arguments body field fields input inputs is it key missing not or param parameter
    parameters params path payment property query request required the this valid value""".split()  # noqa: SIM905
)


def names_asked_for(body: bytes, sent: str) -> list[str]:
    """`sent` is all the values of the input. A refusal may echo those, so no word of them is taken for a name."""
    text = body[:_BYTES_READ].decode(errors="replace")
    try:
        found = list(_in_json(json.loads(text)))
    except (ValueError, RecursionError):
        found = list(_in_words(text))
    own_words = sent.casefold()
    return [name for name in dict.fromkeys(found) if name.lower() not in _NO_NAMES and name.casefold() not in own_words]


def _in_json(value: Any) -> Iterator[str]:
    """Pydantic gives a `loc`, and zod a `path`. Each also names a key that was not wanted, so its message decides."""
    if isinstance(value, str):
        yield from _in_words(value)
    elif isinstance(value, list):
        for item in value:
            yield from _in_json(item)
    elif isinstance(value, dict):
        said = f"{value.get('msg')} {value.get('message')}".lower()
        place = as_list(value.get("loc") or value.get("path"))[-1:] if re.search("required|undefined", said) else []
        listed = [name for key in _LISTS for name in as_list(value.get(key))]
        yield from (name for name in place + listed if isinstance(name, str))
        yield from _in_json([member for key, member in value.items() if key != "input"])


def _in_words(text: str) -> Iterator[str]:
    for sentence in _SENTENCES:
        for names in sentence.findall(text):
            yield from re.findall(r"[\w-]+", names)
