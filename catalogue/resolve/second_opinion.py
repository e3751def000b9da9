"""The third stage, where the operator has named a language model: it decides what the judge is unsure of."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from catalogue.model.capability import FULL_CREDIT
from catalogue.resolve.judging import Judging
from catalogue.resolve.stream import Hit

# Gives the one of the texts whose API does the job that the need asks for, or None. It may raise Unread.
Pick = Callable[[str, Sequence[str]], str | None]

_MOST_TEXTS = 12


class Unread(Exception):
    """The message ends a sentence about the language model."""


class Opinion(NamedTuple):
    """The matches that the model `chose`, which all have one text, and those that it `declined` by choosing none."""

    chose: list[Hit]
    declined: list[Hit]


NO_OPINION = Opinion([], [])


def second_opinion(pick: Pick, need: str, hits: list[Hit], judging: Judging) -> Opinion:
    """`hits` have passed every gate, and come best first.

    The model never sees a text that gives orders or is marked down, nor a match that could not be selected.
    """
    eligible = [hit for hit in hits if hit.capability.document.credit >= FULL_CREDIT and judging.may_be_chosen(hit)]
    if judging.is_address or not judging.is_in_doubt(eligible):
        return NO_OPINION
    texts = list(dict.fromkeys(hit.capability.document.judged for hit in eligible))[:_MOST_TEXTS]
    chosen = pick(need, texts)
    if chosen is None:
        return Opinion([], [hit._replace(judged_by="llm") for hit in hits])
    return Opinion([hit._replace(judged_by="llm") for hit in eligible if hit.capability.document.judged == chosen], [])
