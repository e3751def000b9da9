"""Mending a need's misspelt words from the words that the catalogue holds."""

import re
import unicodedata

from catalogue.base.english import FUNCTION_WORDS
from catalogue.search.arrays import Mask
from catalogue.search.embedding import Embedder
from catalogue.snapshot.snapshot import Snapshot

_WORD = re.compile(r"\b[A-Za-z]{4,}\b")
_MOST_WORDS_LOOKED_UP = 20


def respelt(need: str, snapshot: Snapshot, among: Mask, embedder: Embedder) -> tuple[str, list[str]]:
    """The need as it was probably meant, and a notice for each word that changed. Only `among` rows lend words."""
    model = embedder.sentences
    meant: dict[str, str] = {}

    def respell(match: re.Match[str]) -> str:
        word = match[0].lower()
        is_known = word in FUNCTION_WORDS or (model is not None and model.vocabulary.knows(word))
        if not is_known and len(meant) < _MOST_WORDS_LOOKED_UP:
            meant[word] = snapshot.index.lexicon.respelt(word, among)
        if meant.get(word, word) == word:
            return match[0]
        return meant[word]

    whole_characters = unicodedata.normalize("NFKC", need.encode(errors="replace").decode())
    text = _WORD.sub(respell, whole_characters)
    return text, [f'Read "{typed}" as "{mended}".' for typed, mended in meant.items() if typed != mended]
