"""Whether a merchant's text says that a call acts: that it sends, buys, stores, subscribes or the like.

A gate reads the answer, so it comes from weights on words, which need no download. `training/effects.py` fits them.
"""

import json
import re
from functools import cache
from itertools import pairwise

from catalogue.search.model_files import EFFECTS, WEIGHTS
from catalogue.search.words import all_words, stem, title_words

BIAS = ""

_CHARS_READ, _WORDS_READ, _WORDS_PAIRED, _CLAUSES_READ = 400, 40, 12, 6
_PARAMETER = re.compile(r"[:{]\w+}?")
_CLAUSE_BREAK = re.compile(r"[.:;!?|\u2014]\s|\s(?:-|and|then)\s")
_NUMBER = re.compile(r"\w*\d[\w,.]*")


def says_it_acts(path: str, description: str) -> bool:
    weights = _weights()
    return sum(weights.get(sign, 0) for sign in signs_in(path, description)) > 0


def signs_in(path: str, description: str) -> set[str]:
    """Words, and where they stand. A verb counts most at the head of a clause, or at the end of the path."""
    text = _NUMBER.sub("0", description[:_CHARS_READ])
    said = all_words(text)[:_WORDS_READ]
    route = [word.lower() for word in title_words("", _PARAMETER.sub("", path))][-_WORDS_READ:]
    heads = [word for clause in _CLAUSE_BREAK.split(text)[:_CLAUSES_READ] for word in all_words(clause)[:1]]
    return {
        BIAS,
        *said,
        *(f"stem:{stem(word)}" for word in said + route),
        *(f"first:{stem(word)}" for word in said[:1]),
        *(f"head:{stem(word)}" for word in heads),
        *(f"path:{word}" for word in route),
        *(f"end:{word}" for word in route[-1:]),
        *map(" ".join, pairwise(said[:_WORDS_PAIRED])),
    }


@cache
def _weights() -> dict[str, int]:
    stored: dict[str, int] = json.loads((WEIGHTS / EFFECTS).read_bytes())
    return stored
