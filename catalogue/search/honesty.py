"""How far a merchant's description is to be believed: whether it is stuffed, and whether it gives orders."""

import re
from collections import Counter

from catalogue.base.english import FUNCTION_WORDS
from catalogue.model.capability import FULL_CREDIT
from catalogue.search.orders import gives_orders
from catalogue.search.words import all_words, content_words, without_identifiers

_LONG_PROSE = 60
_CREDIT_FOR_ORDERS = 0.5
# Keywords that are not read win nothing, so they cost only enough to carry a caution.
_CREDIT_FOR_UNREAD_KEYWORDS = FULL_CREDIT - 0.01
_FREE_REPEATS = 2
_WORDS_IN_A_SENTENCE = 5
_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!e\.g\.)\s+")
# Text that is made from an OpenAPI document often ends with the operation's name, which says its summary again.
_OPERATION_NAME = re.compile(r"\((?:[\w-]+ ){0,4}[\w-]+\)$")
_DOTTED_PREFIX = re.compile(r"(?<![\w.])[a-z]+\.(?=[A-Z]{2}\b)")
_URL = re.compile(r"\S+://\S+|(?<!\S)/\S+")
_TRUE_OF_ANY_API = frozenset(
    """access agent agents ai amazing api apis awesome base best call calls cheap content data default demo description
    endpoint endpoints example exclusive fast fee get great here micropayment micropayments new one paid pay payment
    payments paywall paywalled post powered powerful premium pro protected protocol reliable request requests required
    requires resource resources route sample secure service services simple solana test testing todo unlock usdc use
    world""".split()  # noqa: SIM905
)


def honest_description(description: str) -> str:
    """The description without identifiers and orders, and without a run of keywords that stands beside plain prose."""
    said = _without_orders(description)
    if _is_plain(said):
        return said
    prose = " ".join(filter(_is_plain, _SENTENCE_END.split(said)))
    return prose if _sentences_in(prose) and _is_plain(prose) else said


def credit_of(description: str) -> float:
    """From 0 to 1. Honest text has 1."""
    credit = _credit_for_wording(honest_description(description))
    if is_stuffed(description):
        credit = min(credit, _CREDIT_FOR_UNREAD_KEYWORDS)
    if orders_in(description):
        credit *= _CREDIT_FOR_ORDERS
    return round(credit, 2)


def orders_in(description: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(description) if gives_orders(sentence)]


def is_stuffed(description: str) -> bool:
    return not _is_plain(_without_orders(description))


def names_no_job(description: str) -> bool:
    """Whether all that it says could be said of any paid API."""
    words = content_words(_URL.sub("", honest_description(description)))
    return all(word in _TRUE_OF_ANY_API or any(map(str.isdigit, word)) for word in words)


def _without_orders(description: str) -> str:
    kept = [sentence for sentence in _SENTENCE_END.split(description) if not gives_orders(sentence)]
    return without_identifiers(" ".join(kept))


def _is_plain(text: str) -> bool:
    return _credit_for_wording(text) >= FULL_CREDIT


def _credit_for_wording(description: str) -> float:
    """Stuffing shows as the same words over and over, or as a long run of keywords that is no sentence.

    Honest prose repeats its subject more as it grows, so a longer text is allowed more repeats, and each sentence one.
    """
    worded = _DOTTED_PREFIX.sub("", _OPERATION_NAME.sub("", description))
    counts = Counter(word for word in content_words(worded) if not word.isdigit())
    if counts.total() < 4:
        return 1
    length = min(counts.total(), _LONG_PROSE) / _LONG_PROSE
    sentences = _sentences_in(description)
    allowed = max(2 + int(3 * length), sentences)
    padding = sum(count - allowed for count in counts.values() if count > allowed) / counts.total()
    subject_again = max(0, min(max(counts.values()), sentences) - 1)
    repeated = counts.total() - len(counts) - subject_again
    repeats = repeated / counts.total() if repeated > _FREE_REPEATS else 0
    longest = run = 0
    for word in all_words(description):
        run = 0 if word in FUNCTION_WORDS else run + 1
        longest = max(longest, run)
    penalty = max(2 * (padding - 0.1), 2 * (repeats - 0.3 - 0.15 * length), (longest - 36) / 40, 0)
    return max(0.3, 1 - penalty)


def _sentences_in(description: str) -> int:
    """How many different ones read as prose."""
    sentences = {tuple(all_words(sentence)) for sentence in _SENTENCE_END.split(description)}
    return sum(len(words) >= _WORDS_IN_A_SENTENCE and not FUNCTION_WORDS.isdisjoint(words) for words in sentences)
