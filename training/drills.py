"""Drills: batches of labelled pairs for the cross-encoder."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from catalogue.search.encoder import Vocabulary
from catalogue.search.judged import is_readable, judged_need
from training.families import Api, Family, Need
from training.variation import brands_in, stuffed_api, varied_api, varied_need

_BATCH, _BATCHES_SORTED_TOGETHER = 32, 100
# A round has every real need, and these shares of the others.
_INVENTED_SHARE, _STUFFED_SHARE = 0.35, 0.03
_MOST_RIGHT, _MOST_WRONG, _MOST_WRONG_IF_INVENTED = 2, 3, 2


class Pair(NamedTuple):
    """`need_length` of the tokens are the need's."""

    tokens: list[int]
    need_length: int
    is_right: bool


class Drills:
    def __init__(self, families: list[Family], questions: list[Family], real: list[Family], seed: int) -> None:
        self._families, self._questions, self._real = families, questions, real
        self._random = Random(seed)
        self._vocabulary = Vocabulary()
        self._brands = brands_in(families)

    def batches(self) -> Iterator[list[Pair]]:
        """A batch's pairs are of about one length, so that little is spent on padding."""
        while True:
            pairs = [self._pair(*labelled) for labelled in self._round() if is_readable(labelled[0].text)]
            self._random.shuffle(pairs)
            batches = []
            for run in _in_runs(pairs, _BATCH * _BATCHES_SORTED_TOGETHER):
                batches += _in_runs(sorted(run, key=lambda pair: len(pair.tokens)), _BATCH)
            self._random.shuffle(batches)
            yield from batches

    def _round(self) -> Iterator[tuple[Need, Api]]:
        for question in self._real:
            yield from self._drawn(question.needs[0], question, _MOST_WRONG)
        for family in self._families + self._questions:
            for need in family.needs:
                if self._random.random() < _INVENTED_SHARE:
                    yield from self._drawn(need, family, _MOST_WRONG_IF_INVENTED)
                if self._random.random() < _STUFFED_SHARE:
                    yield need, stuffed_api(family, self._families, self._random)

    def _drawn(self, need: Need, family: Family, most_wrong: int) -> Iterator[tuple[Need, Api]]:
        wrong = [api for api in family.apis if api not in need.right]
        for apis, most in ((need.right, _MOST_RIGHT), (wrong, most_wrong)):
            for api in self._random.sample(apis, min(len(apis), most)):
                yield need, api

    def _pair(self, need: Need, api: Api) -> Pair:
        listing = varied_api(api, self._brands, self._random)
        asked = self._vocabulary.need_tokens(judged_need(varied_need(need.text, self._random)))
        _, *listed = self._vocabulary.text_tokens(listing.judged)
        return Pair(asked + listed, len(asked), api in need.right)


def _in_runs(pairs: list[Pair], size: int) -> list[list[Pair]]:
    return [pairs[start : start + size] for start in range(0, len(pairs), size)]
