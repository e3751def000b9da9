"""Lessons: the needs, listings and labels of one training step."""

from collections.abc import Iterator
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import numpy as np

from catalogue.search.judged import is_readable, judged_need, judged_text
from training.families import Api, Family
from training.neighbours import WRONG, Neighbours
from training.variation import broadened_api, stuffed_api, varied_api, varied_need

_FAMILIES, _NEEDS_PER_FAMILY, _QUESTIONS = 2, 14, 3
_TOOLS_PER_QUESTION = 3
_BROADENED_SHARE = 0.05
_MINED_PER_FAMILY, _NEIGHBOURS = 3, 25


class Lesson(NamedTuple):
    """`labels` has a row for each need and a column for each text."""

    needs: list[str]
    texts: list[str]
    labels: np.ndarray


class Course:
    """`questions` are families of one need."""

    def __init__(self, families: list[Family], questions: list[Family], seed: int) -> None:
        self._families = families
        self._questions = questions
        self._random = Random(seed)
        self._neighbours = Neighbours([api for family in families + questions for api in family.apis])
        self._names = sorted({api.name for family in families for api in family.apis if len(api.name.split()) == 1})

    def lessons(self) -> Iterator[Lesson]:
        portions = self._portions()
        questions = cycle(self._random.sample(self._questions, len(self._questions)))
        while True:
            asked = [self._trimmed(question) for question in islice(questions, _QUESTIONS)]
            yield self._lesson(list(islice(portions, _FAMILIES)), asked)

    def _portions(self) -> Iterator[Family]:
        """Each family with a part of its needs, so that every need comes once in a round."""
        while True:
            portions = []
            for family in self._families:
                needs = [need for need in family.needs if is_readable(need.text)]
                self._random.shuffle(needs)
                count = max(1, round(len(needs) / _NEEDS_PER_FAMILY))
                portions += [family._replace(needs=needs[start::count]) for start in range(count)]
            self._random.shuffle(portions)
            yield from portions

    def _trimmed(self, question: Family) -> Family:
        right = question.needs[0].right
        apis = sorted(question.apis, key=lambda api: (api not in right, self._random.random()))
        return question._replace(apis=apis[:_TOOLS_PER_QUESTION])

    def _lesson(self, families: list[Family], questions: list[Family]) -> Lesson:
        random = self._random
        apis = [api for family in families + questions for api in family.apis]
        apis += [api for family in families for api in self._mined(family)]
        apis = list(dict.fromkeys(apis))
        asked = [(need, family) for family in families + questions for need in family.needs]
        listings = [self._varied(api) for api in apis]
        listings.append(stuffed_api(families[0], self._families, random))
        return Lesson(
            needs=[judged_need(varied_need(need.text, random)) for need, _ in asked],
            texts=[judged_text(api.terms, api.method, api.path) for api in listings],
            labels=np.array([[*self._neighbours.labels(need, family, apis), WRONG] for need, family in asked]),
        )

    def _varied(self, api: Api) -> Api:
        if self._random.random() < _BROADENED_SHARE:
            other = self._random.choice(self._random.choice(self._families).apis)
            api = broadened_api(api, other, self._random)
        return varied_api(api, self._names, self._random)

    def _mined(self, family: Family) -> list[Api]:
        """APIs that are near the family's own."""
        own = self._random.choices(self._neighbours.rows(family.apis), k=_MINED_PER_FAMILY)
        nearest = [np.argsort(-self._neighbours.likeness[row], kind="stable")[:_NEIGHBOURS] for row in own]
        return [self._neighbours.apis[self._random.choice(list(rows))] for rows in nearest]
