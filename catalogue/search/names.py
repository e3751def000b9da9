"""The chains, platforms, places and the like that a text names, and whether an API serves those that a need names."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

_KINDS: dict[str, list[str]] = tomllib.loads(files(__package__).joinpath("names.toml").read_text(encoding="utf-8"))
_WORD = re.compile(r"[A-Za-z0-9]+")
# A shorter word is too often one slip away from a name, as "stream" is from Steam.
_LONG_ENOUGH_FOR_A_TYPO = 8
_TEXTS_KEPT = 4_096
# A text's cities and currencies are mostly its examples.
_KINDS_SERVED = ("chain", "platform", "country", "format")


class Name(NamedTuple):
    kind: str
    spellings: str


_BY_SPELLING = {
    spelling: Name(kind, entry)
    for kind, entries in _KINDS.items()
    for entry in entries
    for spelling in entry.split(", ")
}
_SUBJECTS = {spelling.lower(): name for spelling, name in _BY_SPELLING.items() if name.kind != "format"}
_LONG_SPELLINGS = [spelling for spelling in _BY_SPELLING if len(spelling) >= _LONG_ENOUGH_FOR_A_TYPO]
_FIRST_WORDS = {spelling.lower().split()[0] for spelling in _BY_SPELLING}
_MOST_WORDS = max(len(spelling.split()) for spelling in _BY_SPELLING)


class NameFit(NamedTuple):
    """Each is 1 or 0. A name of the need is `met` by a text that has it, and `contradicted` by one that has only others
    of its kind. A chain or platform is `unmentioned` by a text that has none of its kind."""

    met: int
    contradicted: int
    unmentioned: int


def name_fit(need: str, text: str) -> NameFit:
    wanted, served = _served_in(need, with_typos=True), _served_in(text, with_typos=False)
    unmet = {name.kind for name in wanted - served}
    others = {name.kind for name in served - wanted}
    unmentioned = (unmet - {name.kind for name in served}) & {"chain", "platform"}
    return NameFit(int(bool(wanted and not unmet)), int(bool(unmet & others)), int(bool(unmentioned)))


def are_for_other_subjects(first: str, second: str) -> bool:
    """Whether both texts name chains, platforms or countries, and share none of that kind."""
    ours, theirs = (_served_in(text, with_typos=False) for text in (first, second))
    kinds = {name.kind for name in ours} & {name.kind for name in theirs}
    return bool(kinds - {name.kind for name in ours & theirs} - {"format"})


def rules_out(disclaimer: str, need: str) -> bool:
    """Whether it names a chain, platform, country or format that the need names too."""
    return bool(disclaimer) and bool(_served_in(disclaimer, with_typos=False) & _served_in(need, with_typos=True))


def is_subject(word: str) -> bool:
    """Whether a word of a path names a chain, a platform, a place or a currency."""
    return _subject(word) is not None


def is_city(word: str) -> bool:
    return (name := _subject(word)) is not None and name.kind == "city"


@lru_cache(_TEXTS_KEPT)
def without_subjects(text: str) -> str:
    return " ".join(word for word in _WORD.findall(text) if not is_subject(word))


def is_named(word: str, need: str) -> bool:
    """Whether the need has that subject, under any of its spellings."""
    return _subject(word) in _names_in(need, with_typos=True)


def names_a_rival(word: str, need: str) -> bool:
    """Whether the need has another subject of that one's kind."""
    own = _subject(word)
    return own is not None and any(name.kind == own.kind for name in _names_in(need, with_typos=True) - {own})


def _subject(word: str) -> Name | None:
    return _SUBJECTS.get(word.lower().replace("-", " "))


def _served_in(text: str, *, with_typos: bool) -> set[Name]:
    return {name for name in _names_in(text, with_typos=with_typos) if name.kind in _KINDS_SERVED}


@lru_cache(_TEXTS_KEPT)
def _names_in(text: str, *, with_typos: bool) -> frozenset[Name]:
    words = _WORD.findall(text)
    starts = [at for at, word in enumerate(words) if word.lower() in _FIRST_WORDS]
    runs = {" ".join(words[at : at + size]) for at in starts for size in range(1, _MOST_WORDS + 1)}
    spellings = _BY_SPELLING.keys() & (runs | {run.lower() for run in runs})
    for word in words if with_typos else ():
        if len(word) >= _LONG_ENOUGH_FOR_A_TYPO and (
            closest := process.extractOne(word.lower(), _LONG_SPELLINGS, scorer=OSA.distance, score_cutoff=1)
        ):
            spellings.add(closest[0])
    return frozenset(_BY_SPELLING[spelling] for spelling in spellings)
