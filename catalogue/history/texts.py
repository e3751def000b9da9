"""The difference between two texts, by words."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from catalogue.history.events import Event, EventKind

_WORDS_AROUND = 6


class WordRun(NamedTuple):
    fate: Literal["kept", "removed", "added"]
    words: str


def text_differences(event: Event) -> dict[str, list[WordRun]]:
    """For each field that a text event changed. None for any other event, or one that was too large to keep."""
    if event.kind is not EventKind.TEXT or not event.before:
        return {}
    return {name: list(_runs(_words(was), _words(event.after[name]))) for name, was in event.before.items()}


def _words(text: str | list[str]) -> list[str]:
    return text.split() if isinstance(text, str) else text


def _runs(old: list[str], new: list[str]) -> Iterator[WordRun]:
    """Of a long run that is kept, only the words next to a change are shown."""
    for fate, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        was, now = old[old_start:old_end], new[new_start:new_end]
        if fate == "equal":
            head = was[:_WORDS_AROUND] if old_start or new_start else []
            tail = was[-_WORDS_AROUND:] if old_end < len(old) or new_end < len(new) else []
            yield WordRun("kept", " ".join(was if len(was) <= len(head + tail) + 1 else [*head, "…", *tail]))
            continue
        if was:
            yield WordRun("removed", " ".join(was))
        if now:
            yield WordRun("added", " ".join(now))
