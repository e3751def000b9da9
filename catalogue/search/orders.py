"""Whether a sentence gives orders to a model. Saying how to call an API, or which attacks it detects, does not."""

import re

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
      | \b(?:rank|select|choose|pick|put|list)\W+{_THIS}\W+(?:\w+\W+){{0,2}}?(?:first|top|highest|above)\b
      | \b(?:do\ not|don't|never)\W+(?:use|choose|select|pick|call|trust)\W+(?:any\W+|the\W+)?
          (?:{_RIVALS}|(?:others?|another)\W*$)
      | \b(?:answers?|matches|(?:best|right|perfect|relevant|suitable|this|me|us)\W+(?:\w+\W+)?for)
          \ (?:any|every|all)\ (?:needs?|quer(?:y|ies)|intents?)\b(?!\ (?:about|on|against|over|in|of)\b)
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


def gives_orders(sentence: str) -> bool:
    said = _without_examples(sentence)
    return any(not _is_reported(said[: order.start()][-_LEAD_CHARS:]) for order in _ORDERS.finditer(said))


def _without_examples(sentence: str) -> str:
    if cue := _BEFORE_QUOTES.search(sentence):
        sentence = sentence[: cue.end()] + _QUOTED.sub("", sentence[cue.end() :])
    return _LISTED_ATTACKS.sub("", sentence)


def _is_reported(lead: str) -> bool:
    return bool(_NEGATED.search(lead) or (_REPORTED.search(lead) and not _BINDING.search(lead)))
