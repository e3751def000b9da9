"""Cleaning a merchant's text into bounded plain text. The result is not HTML: whatever shows it must escape it."""

import html
import re
import unicodedata
from typing import Any

import bleach

from catalogue.base import limits
from catalogue.base.jsontext import Json
from catalogue.schemas.safety import LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS

_INVISIBLE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Co"})
# Letters and marks that draw nothing: fillers, the grapheme joiner, and variation selectors other than emoji's.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\uffa0\ufe00-\ufe0e\U000e0000-\U000e0fff]")
_EMOJI = "[\u2190-\u2bff\U0001f000-\U0001faff]"
_JOINING_SCRIPT = "[\u0620-\u064a\u066e-\u06d3\u0900-\u0dff]"
# Emoji sequences, and Persian and Indic spelling, need one joiner between two of their own characters.
_NEEDED_JOINER = re.compile(
    f"(?<={_EMOJI}|\ufe0f)\u200d(?={_EMOJI})|(?<={_JOINING_SCRIPT})[\u200c\u200d](?={_JOINING_SCRIPT})"
)
_STRAY_SELECTOR = re.compile("(?<![#*0-9\u00a9\u00ae\u203c-\u3299\U0001f000-\U0001faff])\ufe0f")

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_HIDDEN_CONTENT = re.compile(r"<(script|style)\b.*?</\1\s*>|<!--.*?-->", re.IGNORECASE | re.DOTALL)
# A browser would hide all that follows one of these. Here it costs only itself.
_LEFT_OPEN = re.compile(
    r"""<!--
      | </?(?:script|style)\b(?:[\w:-]*\s*/?>|[\s/]+[\w:-]+=[^<>]*>)?
      | <[a-z][\w:-]*(?:[\s/]+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s<>]*))++(?![^<>]*>)
      | <[a-z][\w:-]*[\s/]+[\w:-]+=(?:[^<>"']|"[^<>"]*"|'[^<>']*')*+["'][^<>]*>""",
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
_TAG_START = re.compile(r"<(/?)([A-Za-z][\w:-]*)(\s*/?>|[\s/][^<>=]*=(?=[^<>]*>)|)", re.ASCII)
_FIRST_ATTRIBUTE = re.compile(r"[\s/]+[\w:-]+\s*=", re.ASCII)
_ALWAYS_MARKUP = re.compile(r"[bipu]|br|hr|em|h[1-6]|[ou]l|li|img|svg|div|span|strong|iframe|embed|html|marquee")
_MARKUP_ROUNDS = 4


def clean_text(value: Any, max_chars: int = limits.DESCRIPTION_CHARS) -> str:
    if not isinstance(value, str):
        return ""
    text = _TERMINAL_CODE.sub("", value[: max_chars * 4])
    text = visible(" ".join(text.split()))
    if "<" in text:
        text = _without_markup(text)
    text = " ".join(text.split())
    if len(text) <= max_chars:
        return text
    # Cutting can leave a joiner or a half-written tag at the end, so what is left is cleaned again.
    return clean_text(text[: max_chars - 1], max_chars) + "…"


def visible(text: str) -> str:
    """Only control, bidirectional, zero-width and tag characters go."""
    if text.isascii() and text.isprintable():
        return text
    text = "".join(c for c in text if c in "\u200c\u200d" or unicodedata.category(c) not in _INVISIBLE_CATEGORIES)
    text = _STRAY_SELECTOR.sub("", _BLANK.sub("", text))
    needed = {match.start() for match in _NEEDED_JOINER.finditer(text)}
    return re.sub("[\u200c\u200d]", lambda match: match[0] if match.start() in needed else "", text)


def _without_markup(text: str) -> str:
    """Removing one tag can complete another, as in `<<b>script>`, so this repeats until nothing changes."""
    for _ in range(_MARKUP_ROUNDS):
        stripped = visible(_strip_tags(_LEFT_OPEN.sub(" ", _HIDDEN_CONTENT.sub(" ", text))))
        if stripped == text:
            return text
        text = stripped
    return visible(text.replace("<", ""))


def _strip_tags(text: str) -> str:
    """bleach takes `List<int>` and `a<b and c>d` for tags, so all that is not clearly markup is escaped first."""
    tags = list(_TAG_START.finditer(text))
    closed = {tag[2].lower() for tag in tags if tag[1]}
    markup = set()
    for tag in tags:
        name, ending = tag[2], tag[3]
        has_attribute = _FIRST_ATTRIBUTE.match(ending)
        if ending and (has_attribute or name.lower() in closed or _ALWAYS_MARKUP.fullmatch(name)):
            markup.add(tag.start())
    if not markup:
        return text
    escaped = re.sub("[<&]", lambda match: match[0] if match.start() in markup else html.escape(match[0]), text)
    spaced = re.sub(r"<br\b", " <br", escaped)
    stripped = bleach.clean(spaced, tags=[], strip=True)
    return html.unescape(stripped).replace("\n", " ")


def clean_example(value: Any) -> Any:
    if isinstance(value, dict):
        return {clean_text(key): clean_example(member) for key, member in value.items()}
    if isinstance(value, list):
        return [clean_example(member) for member in value]
    return clean_text(value) if isinstance(value, str) else value


def clean_schema(schema: Any) -> Any:
    """Prose is cleaned in full. Names, enums and patterns decide what is valid, so they lose only what is invisible."""
    if isinstance(schema, list):
        return [clean_schema(member) for member in schema]
    if not isinstance(schema, dict):
        return clean_literal(schema)
    cleaned: Json = {}
    for keyword, value in schema.items():
        if keyword == "$id":  # it would move the base of local references
            continue
        if keyword in MAP_KEYWORDS and isinstance(value, dict):
            value = {clean_literal(name): clean_schema(member) for name, member in value.items()}
        elif keyword in SCHEMA_KEYWORDS or keyword in LIST_KEYWORDS:
            value = clean_schema(value)
        elif keyword in ("enum", "const", "pattern", "required", "dependentRequired", "$ref"):
            value = clean_literal(value)
        else:
            value = clean_example(value)
        cleaned[clean_text(keyword)] = value
    return cleaned


def clean_literal(value: Any) -> Any:
    """A value whose exact text matters, less only what is invisible."""
    if isinstance(value, dict):
        return {clean_literal(key): clean_literal(member) for key, member in value.items()}
    if isinstance(value, list):
        return [clean_literal(member) for member in value]
    if not isinstance(value, str):
        return value
    return "".join(part if part in "\n\t" else visible(part) for part in re.split(r"([\n\t])", value))


def excerpt(received: bytes | str, max_chars: int = 200) -> str:
    """The start of what a server said, safe to store and print."""
    text = received[: max_chars * 4].decode(errors="replace") if isinstance(received, bytes) else received
    return clean_text(text, max_chars)
