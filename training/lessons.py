"""Lessons: the needs, listings and labels of one training step."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import numpy as np

from catalogue.search.judged import is_readable, judged_need
from training.families import Api, Family
from training.neighbours import WRONG, Neighbours
from training.variation import brands_in, broadened_api, stuffed_api, varied_api, varied_need

_NEEDS_PER_FAMILY, _QUESTIONS, _REAL_QUESTIONS = 14, 1, 16
_REAL_APIS = 24
_TOOLS_PER_QUESTION = 3
_BROADENED_SHARE = 0.05
_MINED_PER_FAMILY, _NEIGHBOURS = 3, 25


class Lesson(NamedTuple):
    """`labels` has a row for each need and a column for each text."""

    needs: list[str]
    texts: list[str]
    labels: np.ndarray


class Course:
    """`questions` are families of one need, and so are the `real` ones, which are about real sellers' APIs."""

    def __init__(self, families: list[Family], questions: list[Family], real: list[Family], seed: int) -> None:
        self._families = families
        self._questions = questions
        self._real = real
        self._random = Random(seed)
        self._neighbours = Neighbours([api for family in families + questions + real for api in family.apis])
        self._names = brands_in(families)

    def lessons(self) -> Iterator[Lesson]:
        portions = self._portions()
        questions = cycle(self._random.sample(self._questions, len(self._questions)))
        for real in self._real_portions():
            asked = [self._trimmed(question) for question in islice(questions, _QUESTIONS)]
            yield self._lesson([next(portions)], asked + real)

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

    def _real_portions(self) -> Iterator[list[Family]]:
        """Questions that share their APIs come together, so that few texts are encoded. Each comes once in a round."""
        asking_about = defaultdict(list)
        for number, question in enumerate(self._real):
            for api in question.apis:
                asking_about[api].append(number)
        while True:
            left = dict.fromkeys(self._random.sample(range(len(self._real)), len(self._real)))
            while left:
                portion, apis, shared = [], set(), Counter()
                while left and len(portion) < _REAL_QUESTIONS and len(apis) < _REAL_APIS:
                    number = next((one for one, _ in shared.most_common() if one in left), next(iter(left)))
                    del left[number]
                    portion.append(self._real[number])
                    fresh = [api for api in self._real[number].apis if api not in apis]
                    shared.update(other for api in fresh for other in asking_about[api])
                    apis.update(fresh)
                yield portion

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
            texts=[api.judged for api in listings],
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
