"""Reading the text files that users write: seeds, intents and profiles."""

import tomllib
from pathlib import Path
from typing import Any

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.jsontext import nests_too_deeply, parse_strict

_SAVE_AS_UTF8 = "is not UTF-8 text; save it with the UTF-8 encoding"


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path}: {_SAVE_AS_UTF8}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(text) > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes:,} bytes")
    return text


def read_document(path: Path, max_bytes: int) -> Any:
    """A `.toml` file as TOML, and any other as JSON."""
    text = read_text(path, max_bytes)
    syntax = "TOML" if path.suffix.lower() == ".toml" else "JSON"
    too_deep = InputError(f"{path}: is nested deeper than {limits.JSON_DEPTH} levels")
    try:
        document = tomllib.loads(text) if syntax == "TOML" else parse_strict(text)
    except ValueError as error:
        raise InputError(f"{path}: is not valid {syntax}: {error}") from None
    except RecursionError:
        raise too_deep from None
    if nests_too_deeply(document):
        raise too_deep
    return document
