"""Reading a listing that was saved to a file: a page, a list of items, or JSON Lines of either."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from catalogue.base import limits
from catalogue.base.jsontext import JsonError, parse_records
from crawler.sources.listing_items import envelope
from crawler.sources.listings import stated_count
from crawler.sources.reading import Nominations, SourceFailed, SourceReading

_LINES_AT_ONCE = 500


def saved_text(path: Path) -> str:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(limits.SAVED_LISTING_BYTES + 1)
    except UnicodeDecodeError:
        raise SourceFailed("not_json", "is not UTF-8 text; save it with the UTF-8 encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise SourceFailed("unreadable", f"cannot be read: {error}") from None
    if len(text) > limits.SAVED_LISTING_BYTES:
        raise SourceFailed("listing_too_long", f"is larger than {limits.SAVED_LISTING_BYTES:,} bytes")
    return text


def nominations_in(text: str, reading: SourceReading) -> Iterator[Nominations]:
    """The text is JSON Lines if one of its first lines is a whole object, and no earlier one opens a larger value."""
    lines = [line.strip().removesuffix(",") for line in text.split("\n") if line.strip()]
    first = next((line for line in lines[:3] if line.startswith(("{", "["))), "")
    if len(lines) > 1 and first.startswith("{") and first.endswith("}"):
        for start in range(0, len(lines), _LINES_AT_ONCE):
            batch = lines[start : start + _LINES_AT_ONCE]
            yield from reading.take([item for line in batch for item in _line_items(line, reading)])
        return
    try:
        document = parse_records(text)
    except JsonError as error:
        raise SourceFailed("not_json", f"is neither JSON nor JSON Lines: {error}") from None
    items, pagination = envelope(document) or ([document], {})
    reading.report.total = stated_count(pagination.get("total"))
    yield from reading.take(items)


def _line_items(line: str, reading: SourceReading) -> list[Any]:
    try:
        document = parse_records(line)
    except JsonError:
        reading.skip("not_json")
        return []
    items, _ = envelope(document) or ([document], {})
    return items
