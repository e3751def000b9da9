"""What an API takes, in one line: what it declares, or else what its example and paid calls have shown."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process

from catalogue.base.jsontext import Json, as_list, as_object, dump
from catalogue.model.call.request import Endpoint

_MOST_NAMES = 12
_CHOICES_SHOWN = 4
_CLOSE = 75
_WORD_CHARS = 40
# Up to four plain words. Any other key may well be a value, such as an address, a token or a sentence.
_NAME = re.compile(r"(?=.{1,32}$)[A-Za-z][a-z]*\d{0,2}(?:(?:[_-][a-z]+|[A-Z][a-z]+|[A-Z]{2,4}$)\d{0,2}){0,3}", re.ASCII)


class LearnedInputs(NamedTuple):
    """Input names, the latest first. `observed` are of paid calls that delivered, and `asked` of its refusals."""

    observed: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()

    @classmethod
    def of(cls, observed: Iterable[str] = (), asked: Iterable[str] = ()) -> "LearnedInputs":
        return cls(_names(observed), _names(asked))

    def joined(self, earlier: "LearnedInputs") -> "LearnedInputs":
        return self.of(self.observed + earlier.observed, self.asked + earlier.asked)


NOTHING_LEARNED = LearnedInputs()


def _names(keys: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(_NAME.fullmatch, keys)))[:_MOST_NAMES]


def probably_meant(given: Iterable[str], declared: Iterable[str]) -> str:
    """A sentence that names the declared key to which a given one is close, or nothing."""
    keys, names = list(islice(given, _MOST_NAMES)), list(declared)
    unused = [name for name in names if name not in keys]
    for key in (key for key in keys if key not in names):
        if close := process.extractOne(key[:_WORD_CHARS], unused, scorer=_likeness, score_cutoff=_CLOSE):
            return f" For {dump(key[:_WORD_CHARS])}, did you mean {dump(close[0][:_WORD_CHARS])}?"
    return ""


def _likeness(key: str, name: str, **_: object) -> float:
    """Out of 100. One that holds the other whole, as `walletAddress` holds `address`, is close enough."""
    shorter, longer = sorted((re.sub(r"[-_ ]", "", word[:_WORD_CHARS].lower()) for word in (key, name)), key=len)
    return max(fuzz.ratio(shorter, longer), _CLOSE if len(shorter) >= 3 and shorter in longer else 0)


def inputs_line(endpoint: Endpoint, example: Any, learned: LearnedInputs) -> str:
    """Such as `city*, days:integer`. A star marks what is required, and a name with no type takes text."""
    schema, in_path = endpoint.schema or {}, endpoint.address.parameters
    properties = as_object(schema.get("properties"))
    required = [*in_path, *(name for name in as_list(schema.get("required")) if isinstance(name, str))]
    names = list(dict.fromkeys([*required, *properties]))
    members = [_member(name, as_object(properties.get(name)), name in required) for name in names[:_MOST_NAMES]]
    if len(names) > _MOST_NAMES:
        members.append(f"and {len(names) - _MOST_NAMES} more")
    if set(names) - set(in_path):
        return ", ".join(members)
    if endpoint.schema is not None:
        return ", ".join(members) or ("none" if schema.get("additionalProperties") is False else "none declared")
    lack = f"{', '.join(members)}; no other is declared" if members else "none declared"
    return "; ".join([lack, *_signs(endpoint, example, learned)])


def _member(name: str, schema: Json, is_required: bool) -> str:
    shown = name[:_WORD_CHARS] + "*" * is_required
    if choices := as_list(schema.get("enum")):
        words = [(one if isinstance(one, str) else dump(one))[:_WORD_CHARS] for one in choices[:_CHOICES_SHOWN]]
        return f"{shown}={'|'.join(words)}{'|...' * (len(choices) > _CHOICES_SHOWN)}"
    kind = schema.get("type")
    return f"{shown}:{kind[:_WORD_CHARS]}" if isinstance(kind, str) and kind != "string" else shown


def _signs(endpoint: Endpoint, example: Any, learned: LearnedInputs) -> Iterator[str]:
    in_example = [
        name for name in [*as_object(example), *endpoint.preset_query] if name not in endpoint.address.parameters
    ]
    signs = {
        "its example has": _names(in_example),
        "calls that delivered sent": learned.observed,
        "it has asked for": learned.asked,
    }
    # Sorted, so that a run of names cannot spell out a sentence.
    return (f"{sign} {', '.join(sorted(names))}" for sign, names in signs.items() if names)
