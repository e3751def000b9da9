"""Splitting text into the words that carry its meaning."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

_WORD = re.compile(r"[^\W_]+")
_NAME_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both but by can could did do
    does each for from had has have he her here him his how i if in into is it its just me more most my no nor not of on
    once only onto or other our out over own per please s she should so some such t than that the their them then there
    these they this those through to too under until up us very via was we were what when where whether which while who
    whom why will with would you your""".split()  # noqa: SIM905
)

_stemmer, _stemmer_lock = Stemmer.Stemmer("english"), threading.Lock()


def all_words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def content_words(text: str) -> list[str]:
    return [word for word in all_words(text) if word not in FUNCTION_WORDS]


def name_words(name: str) -> list[str]:
    """`getWeatherForecast_v2` as its words, with no digits."""
    return _NAME_PART.findall(name)


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))
