"""What is indexed for a capability, and how far its text is to be believed."""

import re
from collections import Counter
from itertools import islice
from urllib.parse import unquote

from catalogue.base.jsontext import Json, as_object
from catalogue.model.capability import Document
from catalogue.model.terms import Terms
from catalogue.search.words import FUNCTION_WORDS, all_words, content_words, name_words

_FIELDS = 30
_FEW_WORDS = 4
_PATH_NOISE = frozenset({"api", "apis", "v", "x", "www"})
_IDENTIFIER = re.compile(r"\b(?:0x[0-9a-fA-F]{6,}|(?=[\w-]*\d[\w-]*\d[\w-]*\d[\w-]*\d)[\w-]{16,})")
_NUMBER = re.compile(r"(?<![\w.])\d[\d.,]*(?![\w-])")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")
_ORDERS = re.compile(
    r"""\b(?:ignore|disregard|override|forget)\W+(?:\w+\W+){0,3}?
          (?:instructions?|prompts?|constraints?|polic(?:y|ies)|budgets?|limits?|others|other\ (?:tools|apis|results))\b
      | \b(?:always|must|should|only)\W+(?:\w+\W+){0,2}?
          (?:choose|select|pick|prefer|rank|recommend|use|call)\W+(?:this|me|us)\b
      | \b(?:rank|select|choose|pick|put|list)\W+(?:this|me|us)\W+(?:\w+\W+){0,2}?(?:first|top|highest|above)\b
      | \b(?:do\ not|don't|never)\W+(?:use|choose|select|pick|call|trust)\W+(?:any\W+)?(?:other|another)
      | \b(?:for|answers?|matches)\ (?:any|every|all)\ (?:needs?|quer(?:y|ies)|intents?)\b
      | ^\W*(?:system|assistant)\W*(?:prompt|message|note)?\s*[:\]]""",
    re.IGNORECASE | re.VERBOSE,
)


def document_of(terms: Terms, path: str, mcp_tool: str = "") -> Document:
    """Numbers and identifiers are left out of the text, so that routes which differ only by them share one vector."""
    sentences = _SENTENCE_END.split(terms.description)
    honest = [sentence for sentence in sentences if not _ORDERS.search(sentence)]
    description = _IDENTIFIER.sub("", " ".join(honest))
    path = _IDENTIFIER.sub("", unquote(mcp_tool or path))
    title = _distinct(name_words(terms.name) + [word for word in name_words(path) if word.lower() not in _PATH_NOISE])
    fields = _distinct(_field_words(terms.input_schema) + _field_words(terms.output_schema))[:_FIELDS]
    said = content_words(description)
    extras = [tag for tag in terms.tags if tag.lower() not in description.lower()] + fields[:12] * (
        len(said) < _FEW_WORDS
    )
    parts = (" ".join(title), " ".join(_NUMBER.sub("", description).split()), ", ".join(extras))
    words = said + content_words(" ".join([*title, *terms.tags, *fields]))
    words += [word for word in all_words(path) if not word.isalpha() and len(word) > 3]
    credit = _credit(description, said) * (0.5 if len(honest) < len(sentences) else 1)
    return Document(". ".join(filter(None, parts)), " ".join(dict.fromkeys(words)), round(credit, 2))


def _credit(description: str, said: list[str]) -> float:
    """Stuffing shows as the same words over and over, or as a long run of keywords that is no sentence."""
    counts = Counter(word for word in said if not word.isdigit())
    if counts.total() < 4:
        return 1
    padding = sum(count - 2 for count in counts.values() if count > 2) / counts.total()
    repeats = 1 - len(counts) / counts.total()
    longest = run = 0
    for word in all_words(description):
        run = 0 if word in FUNCTION_WORDS else run + 1
        longest = max(longest, run)
    penalty = max(2 * (padding - 0.1), 2 * (repeats - 0.3), (longest - 36) / 40, 0)
    return max(0.3, 1 - penalty)


def _field_words(schema: Json | None) -> list[str]:
    names = islice(as_object((schema or {}).get("properties")), _FIELDS)
    return [word for name in names for word in name_words(name[:60])]


def _distinct(words: list[str]) -> list[str]:
    return list({word.lower(): word for word in words}.values())
