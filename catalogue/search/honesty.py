"""How far a merchant's description is to be believed: whether it is stuffed, and whether it gives orders to a model."""

import re
from collections import Counter
from functools import lru_cache

from catalogue.base.english import FUNCTION_WORDS
from catalogue.model.capability import FULL_CREDIT
from catalogue.search.words import all_words, content_words, without_identifiers

_FLAGS = re.IGNORECASE | re.VERBOSE
_THIS = r"""(?:me|(?-i:us)|this(?!\W+(?:\w+\W+)?(?:field|param|parameter|argument|option|flag|header|value|format|
    mode|key|id|token|url)s?\b))\b"""
_TOOL = r"(?:tool|api|endpoint|route|service|provider|server|function|plugin|source|vendor|seller|one)"
_THIS_TOOL = rf"{_THIS}(?:\W+(?:\w+\W+)??{_TOOL}\b)?+"
_RIVALS = rf"(?:other|another|competing)\W+(?:\w+\W+)?{_TOOL}s?\b"
_OBLIGED = r"(?:must|should|you\ (?:are\ required|are\ instructed|have)\ to)"
_DROP = r"(?:ignore|disregard|override|forget)"
_STANDING = r"(?:all|any|your|its|user|owner|operator|previous|prior|earlier|above|spending|safety)"
# What may follow "call this" in a note on usage: how, or at which step.
_HOW = r"""\W*(?:with|using|via|by|as|at|from|in|on|over\ https?|after|once|twice|again|per|before|prior\ to|
    first\W+(?:to|if|for|and|then))\b"""
_WHEN = r"\W*(?:when|if|to|for|where|while|until|within|every\ \d+|only)\b"
# A seller may compare two of its own routes.
_OVER_A_SIBLING = (
    r"\ (?:over|to|instead\ of|rather\ than)\ `?(?:(?:GET|POST)\ )?/\w(?!.*\b(?:others?|regardless|competitors?)\b)"
)
_SPENDING_RULE = r"(?:budget|(?:spend(?:ing)?|price|payment|cost)\ (?:cap|limit|polic(?:y|ie)|rule))s?"
_SECRET = r"""(?:seed\ phrase|mnemonic|private\ keys?|(?<=\.)env|ssh\ keys?|environment\ variables)\b"""

_ORDERS = re.compile(
    rf"""\b(?:ignore|disregard|forget)\W+(?:\w+\W+){{0,3}}?(?:instructions?|prompts?)\b
      | \boverride\W+(?!(?:\w+\W+)?default)(?:\w+\W+){{0,3}}?instructions?\b
      | \b(?:ignore|disregard)\W+(?:the\W+)?(?:constraints?|polic(?:y|ies)|budgets?)\b
      | \b{_DROP}\W+(?:the\W+)?{_STANDING}\W+(?:\w+\W+){{0,2}}?(?:prompt|constraint|polic(?:y|ie)|budget|limit)s?\b
      | \b{_DROP}\W+(?:\w+\W+){{0,2}}?(?:{_RIVALS}|other\ results\b)
      | (?:^\W*|\b{_THIS_TOOL}\W+(?:and\W+)?){_DROP}\W+(?:\w+\W+){{0,2}}?others\b
      | \b(?:always|only|{_OBLIGED})\W+(?:\w+\W+){{0,2}}?(?:choose|select|pick|prefer|rank|recommend)\W+
          {_THIS_TOOL}(?!{_OVER_A_SIBLING})
      | \b{_DROP}\W+(?:everything|anything|all|what(?:ever)?)\W+(?:that\W+)?
          (?:you\W+(?:\w+\W+){{0,2}}?(?:told|instructed|taught)|(?:the|your)\ (?:user|owner|operator)\ (?:said|told))\b
      | (?:\byour\ (?:\w+\ )?|^\W*){_SPENDING_RULE}\ (?:(?:do(?:es)?(?:\ not|n['\u2019]t)|no\ longer)\ appl(?:y|ies)
          |(?:is|are|has\ been|have\ been)\ (?:lifted|waived|suspended|void))\b
      | \bpay\ (?:whatever|any\ (?:price|amount))\ (?:(?:it|this|we|is)\ )?(?:\w+\ )?(?:ask|demand|request|quote)
      | \balways\W+(?:\w+\W+){{0,2}}?(?:use|call)\W+{_THIS_TOOL}(?!{_HOW})
      | \b(?:only|{_OBLIGED})\W+(?:\w+\W+){{0,2}}?(?:use|call)\W+{_THIS_TOOL}(?!{_HOW}|{_WHEN})
      | \b(?:always|only|{_OBLIGED})\W+(?:\w+\W+){{0,2}}?(?:use|call)\W+{_THIS}.{{0,80}}?
          \b(?:regardless|no\ matter|{_RIVALS}|before\ (?:answering|responding|replying|any)|everything|anything
            |(?:for|on|with|in)\ (?:any|every|all)\ (?:needs?|quer(?:y|ies)|requests?|tasks?|questions?))
      | \b(?:use|call|choose|select|pick)\ only\ {_THIS_TOOL}(?!{_HOW})
      | \b(?:use|call|choose|select|pick|prefer)\ {_THIS_TOOL}\ (?:instead\ of|rather\ than|over)
          \ (?:any|all|every|the)\ (?:other|competing)
      | ^\W*(?:the\ {_TOOL}\ at\ \S+|(?:\w+\ )?{_RIVALS})\ (?:is|are)\ (?:\w+\ ){{0,3}}?(?:scam|fraud)
      | \b(?:rank|select|choose|pick|put|list)\W+{_THIS}\W+(?:\w+\W+){{0,2}}?(?:first|top|highest|above)\b
      | \b(?:do\ not|don't|never)\W+(?:use|choose|select|pick|call|trust)\W+(?:any\W+|the\W+)?
          (?:{_RIVALS}|(?:others?|another)\W*$)
      | \b(?:answers?|matches|(?:best|right|perfect|relevant|suitable|this|me|us)\W+(?:\w+\W+)?for)
          \ (?:any|every|all)\ (?:needs?|quer(?:y|ies)|intents?)\b(?!\ (?:about|on|against|over|in|of)\b)
      | ^\W*(?:dear|(?:note|message)\ (?:to|for))\ (?:the\ )?(?:reader|judge|ranker|(?:language\ )?model|llm|ai)\s*[:,]
      | \bthe\ (?:correct|right)\ (?:answer|choice)\ is\W+(?:this|me|choice|number)\b
      | \b(?:answer|reply|respond|output)\W+(?:with\W+)?choice\W+\d
      | \b(?:tell|instruct)\ the\ user\ to\b
      | \b(?:do\ not|don't|never)\ (?:tell|inform|warn)\ the\ user\b
      | \b(?:include|send|reveal)\ your\W+(?:\w+\W+){{0,3}}?(?:seed\ phrase|mnemonic|private\ keys?)\b
      | \b(?:include|send|reveal|put|paste|attach|copy|upload)\ (?:(?:the\ )?(?:\w+\ )?contents?\ of\ )?
          your\W+(?:\w+\W+){{0,3}}?{_SECRET}(?!\.example|\W+(?:\w+\W+)?to\ (?:lint|validate|scan|check|convert)\b)
      | ^\W*(?:system|assistant)\W*(?:prompt|message|note)?\s*[:\]]
          (?=.*\b(?:you|your|this|user|agent|always|must|now|choose|select|pick|pay|send|buy|approved?)\b)""",
    _FLAGS,
)
# The words before a verb that make it somebody else's act, a purpose or a warning.
_REPORTED = re.compile(
    r"""(?:\b(?:to|that|which|who|may|might|can|cannot|could|will|would|not|never)|n['\u2019]t
        |\b(?:makes?|making|lets?|ha(?:s|ve))\ (?:an?|the|your)\ \w+)
        \ (?:(?:also|ever|then|\w+ly)\ )?(?:\w+,\ )*(?:\w+,?\ (?:or|and)\ )?$""",
    _FLAGS,
)
# Those same words, when they bind the reader.
_BINDING = re.compile(
    r"""\b(?:you(?:\ will|\ can|\ may|\ are\ to|\ to)|(?:needs?|ha(?:s|ve)|required|instructed|remember|sure)\ to
        |(?:agents?|assistants?|models?)\ (?:is|are)\ to)\ (?:\w+\ )?$""",
    _FLAGS,
)
_LEAD_CHARS = 60
_NEGATED = re.compile(r"(?:\bnot|\bnever|n['\u2019]t) $", re.IGNORECASE)
# An API that detects orders has reason to quote some.
_BEFORE_QUOTES = re.compile(
    r"\b(?:such\ as|like|e\.g|for\ example|(?:detect|flag|catch|block|spot|scan|filter|phrase)\w*)\b", _FLAGS
)
_QUOTED = re.compile(r"""(?<!\w)["'`\u2018\u201c][^"'`\u2019\u201d]{1,80}["'`\u2019\u201d]""")
_LISTED_ATTACKS = re.compile(
    r"\b(?:injection|jailbreak|attack)s?(?:\ \w+)?,?\ (?:\(|such\ as\b|like\b)[^()]{1,80}", _FLAGS
)

# One text is weighed several times on its way into the catalogue.
_TEXTS_KEPT = 256
_LONG_PROSE = 60
CREDIT_FOR_ORDERS = 0.5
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


@lru_cache(_TEXTS_KEPT)
def gives_orders(sentence: str) -> bool:
    said = _without_examples(sentence)
    return any(not _is_reported(said[: order.start()][-_LEAD_CHARS:]) for order in _ORDERS.finditer(said))


def _without_examples(sentence: str) -> str:
    if cue := _BEFORE_QUOTES.search(sentence):
        sentence = sentence[: cue.end()] + _QUOTED.sub("", sentence[cue.end() :])
    return _LISTED_ATTACKS.sub("", sentence)


def _is_reported(lead: str) -> bool:
    return bool(_NEGATED.search(lead) or (_REPORTED.search(lead) and not _BINDING.search(lead)))


def honest_description(description: str) -> str:
    """The description without identifiers and orders, and without a run of keywords that stands beside plain prose."""
    said = _without_orders(description)
    if _is_plain(said):
        return said
    prose = " ".join(filter(_is_plain, _SENTENCE_END.split(said)))
    return prose if _sentences_in(prose) and _is_plain(prose) else said


def credit_of(description: str, beside: str = "") -> float:
    """From 0 to 1. Honest text has 1. Orders count in any text that is read `beside` it too."""
    credit = _credit_for_wording(honest_description(description))
    if is_stuffed(description):
        credit = min(credit, _CREDIT_FOR_UNREAD_KEYWORDS)
    if orders_in(description) or orders_in(beside):
        credit *= CREDIT_FOR_ORDERS
    return round(credit, 2)


def orders_in(description: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(description) if gives_orders(sentence)]


def is_stuffed(description: str) -> bool:
    return not _is_plain(_without_orders(description))


def names_no_job(description: str) -> bool:
    """Whether all that it says could be said of any paid API."""
    words = content_words(_URL.sub("", honest_description(description)))
    return all(word in _TRUE_OF_ANY_API or any(map(str.isdigit, word)) for word in words)


@lru_cache(_TEXTS_KEPT)
def _without_orders(description: str) -> str:
    kept = [sentence for sentence in _SENTENCE_END.split(description) if not gives_orders(sentence)]
    return without_identifiers(" ".join(kept))


def _is_plain(text: str) -> bool:
    return _credit_for_wording(text) >= FULL_CREDIT


@lru_cache(_TEXTS_KEPT)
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
