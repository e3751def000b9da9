"""What the judge reads: one text for a capability, and one for a need."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from catalogue.base.jsontext import as_object
from catalogue.model.payment.terms import Terms
from catalogue.search.honesty import honest_description
from catalogue.search.words import content_words, name_words, title_words

_TITLE_WORDS, _DESCRIPTION_WORDS, _TAGS, _FIELDS = 12, 56, 6, 8
_NAME_CHARS, _TEXT_CHARS = 60, 800
_LONG_VALUE = re.compile(r"\b(?=[A-Za-z]*\d)([A-Za-z\d]{6})[A-Za-z\d]{10,}")
_LATIN_WORDS_TO_READ = 3
# What an API says that it does not do would be read as what it does.
_DISCLAIMER = re.compile(
    r"\b(?:(?:does not|doesn't|do not) (?:support|cover|work (?:with|for|on))|no support for|except(?: for)?) [^.;]*"
    r"|\((?:no|not) [^)]*\)"
    r"|(?:\w+,? ){1,4}(?:is|are) (?:not |un)supported\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"(?:\b(?:no longer|no|not|neither|never|cannot|unable to)|n['\u2019]t) (?!just\b|only\b)"
    r"(?:(?:provide|give|return|offer|do)(?:e?s)? )?([^.,;:()]*)",
    re.IGNORECASE,
)
_BEFORE_THE_FIELDS = re.compile(r"(?:^|\. )(?=(?:in|out)put: )")


class JudgedParts(NamedTuple):
    """A capability's text in three parts. The tags go with the description."""

    title: str
    description: str
    fields: str

    @property
    def text(self) -> str:
        return ". ".join(filter(None, self))


def judged_text(terms: Terms, method: str, path: str, mcp_tool: str = "") -> str:
    """The method, name, route, description, tags and fields. Orders and disclaimers are left out."""
    title = title_words(terms.name, mcp_tool or path)[:_TITLE_WORDS]
    description = _DISCLAIMER.sub("", honest_description(terms.description)).split()[:_DESCRIPTION_WORDS]
    inputs = _listed(_properties(terms.input_schema))
    outputs = _listed(_properties(terms.output_schema) or _example_keys(terms.output_example))
    parts = (
        " ".join(["POST" if mcp_tool else method, *title]),
        " ".join(description).rstrip("."),
        ", ".join(terms.tags[:_TAGS]),
        inputs and f"input: {inputs}",
        outputs and f"output: {outputs}",
    )
    return ". ".join(filter(None, parts))[:_TEXT_CHARS]


def disclaimed(description: str) -> str:
    """What it says that it does not do."""
    return " ".join(_DISCLAIMER.findall(description))


def is_denied(need: str, description: str) -> bool:
    """Whether a denial opens with the need's words and has half of them, and the rest of the description has none."""
    if not (denials := _DENIAL.findall(description)) or _DENIAL.search(need):
        return False
    wanted = set(_stems(need))
    denied = {word for words in map(_stems, denials) if wanted.intersection(words[:1]) for word in words}
    is_named_elsewhere = not wanted.isdisjoint(_stems(_DENIAL.sub("", description)))
    return bool(denied) and 2 * len(wanted & denied) >= len(wanted) and not is_named_elsewhere


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s") for word in content_words(text) if word != "api"]


def parts_of(judged: str) -> JudgedParts:
    title, _, rest = judged.partition(". ")
    description, *fields = _BEFORE_THE_FIELDS.split(rest, maxsplit=1)
    return JudgedParts(title, description, "".join(fields))


def judged_need(need: str) -> str:
    """The need with its addresses and hashes cut short, since they take many tokens and say little."""
    return _LONG_VALUE.sub(r"\1", unicodedata.normalize("NFKC", need.encode(errors="replace").decode()))


def is_readable(need: str) -> bool:
    """Whether the need is asked in Latin script, the only one that the vocabulary knows. It may quote others."""
    letters = [letter for letter in need if letter.isalpha()]
    latin = sum(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    latin_words = re.findall(r"(?<!\S)[A-Za-z][a-z]+[,:]?(?!\S)", need)
    return latin > 2 * (len(letters) - latin) or len(latin_words) >= _LATIN_WORDS_TO_READ


def _properties(schema: Any) -> Iterable[str]:
    schema = as_object(schema)
    return as_object(schema.get("properties") or as_object(schema.get("items")).get("properties"))


def _example_keys(example: Any) -> Iterable[str]:
    return as_object(example[0] if isinstance(example, list) and example else example)


def _listed(names: Iterable[str]) -> str:
    spelt = (" ".join(name_words(name[:_NAME_CHARS])) for name in islice(names, _FIELDS))
    return ", ".join(filter(None, spelt))
