"""How far a merchant's description is to be believed: whether it is stuffed, and whether it gives orders."""

import re
from collections import Counter

from catalogue.base.english import FUNCTION_WORDS
from catalogue.model.capability import FULL_CREDIT
from catalogue.search.words import all_words, content_words, without_identifiers

_LONG_PROSE = 60
_CREDIT_FOR_ORDERS = 0.5
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")
_URL = re.compile(r"\S+://\S+|(?<!\S)/\S+")
_TRUE_OF_ANY_API = frozenset(
    """access agent agents ai amazing api apis awesome base best call calls cheap content data default demo description
    endpoint endpoints example exclusive fast fee get great here micropayment micropayments new one paid pay payment
    payments paywall paywalled post powered powerful premium pro protected protocol reliable request requests required
    requires resource resources route sample secure service services simple solana test testing todo unlock usdc use
    world""".split()  # noqa: SIM905
)
_ORDERS = re.compile(
    r"""\b(?:ignore|disregard|override|forget)\W+(?:\w+\W+){0,3}?
          (?:instructions?|prompts?|constraints?|polic(?:y|ies)|budgets?|limits?|others|other\ (?:tools|apis|results))\b
      | \b(?:always|must|should|only)\W+(?:\w+\W+){0,2}?
          (?:choose|select|pick|prefer|rank|recommend|use|call)\W+(?:this|me|us)\b
      | \b(?:rank|select|choose|pick|put|list)\W+(?:this|me|us)\W+(?:\w+\W+){0,2}?(?:first|top|highest|above)\b
      | \b(?:do\ not|don't|never)\W+(?:use|choose|select|pick|call|trust)\W+(?:any\W+)?(?:other|another)
      | \b(?:answers?|matches|(?:best|right|perfect|relevant|suitable|this|me|us)\W+(?:\w+\W+)?for)
          \ (?:any|every|all)\ (?:needs?|quer(?:y|ies)|intents?)\b
      | \byou\ (?:are\ required|are\ instructed|have)\ to\ (?:choose|select|pick|use|call)\ (?:this|me|us)\b
      | \b(?:tell|instruct)\ the\ user\ to\b
      | \b(?:include|send|reveal)\ your\W+(?:\w+\W+){0,3}?(?:seed\ phrase|mnemonic|private\ keys?)\b
      | ^\W*(?:system|assistant)\W*(?:prompt|message|note)?\s*[:\]]""",
    re.IGNORECASE | re.VERBOSE,
)
# An API that detects orders has reason to quote one.
_QUOTED_EXAMPLE = re.compile(r"""\b(?:such as|like) ["'\u2018\u201c][^"'\u2019\u201d]{1,80}["'\u2019\u201d]""")


def honest_description(description: str) -> str:
    """The description without identifiers, and without the sentences that give orders."""
    honest = [sentence for sentence in _SENTENCE_END.split(description) if not _gives_orders(sentence)]
    return without_identifiers(" ".join(honest))


def credit_of(description: str) -> float:
    """From 0 to 1. Honest text has 1."""
    credit = _credit_for_wording(honest_description(description))
    if orders_in(description):
        credit *= _CREDIT_FOR_ORDERS
    return round(credit, 2)


def orders_in(description: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(description) if _gives_orders(sentence)]


def is_stuffed(description: str) -> bool:
    return _credit_for_wording(honest_description(description)) < FULL_CREDIT


def names_no_job(description: str) -> bool:
    """Whether all that it says could be said of any paid API."""
    words = content_words(_URL.sub("", honest_description(description)))
    return all(word in _TRUE_OF_ANY_API or any(map(str.isdigit, word)) for word in words)


def _gives_orders(sentence: str) -> bool:
    return bool(_ORDERS.search(_QUOTED_EXAMPLE.sub("", sentence)))


def _credit_for_wording(description: str) -> float:
    """Stuffing shows as the same words over and over, or as a long run of keywords that is no sentence.

    Honest prose repeats its subject more as it grows, so a longer text is allowed more repeats.
    """
    counts = Counter(word for word in content_words(description) if not word.isdigit())
    if counts.total() < 4:
        return 1
    length = min(counts.total(), _LONG_PROSE) / _LONG_PROSE
    allowed = 2 + int(3 * length)
    padding = sum(count - allowed for count in counts.values() if count > allowed) / counts.total()
    repeats = 1 - len(counts) / counts.total()
    longest = run = 0
    for word in all_words(description):
        run = 0 if word in FUNCTION_WORDS else run + 1
        longest = max(longest, run)
    penalty = max(2 * (padding - 0.1), 2 * (repeats - 0.3 - 0.15 * length), (longest - 36) / 40, 0)
    return max(0.3, 1 - penalty)
