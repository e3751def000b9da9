"""The ranked stream: a snapshot's matches, best first, in batches that are made only when they are asked for."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalogue.gates import facets
from catalogue.model.capability import Capability
from catalogue.model.plan import GateCode, JudgedBy
from catalogue.search.arrays import Mask
from catalogue.search.index import Scores
from catalogue.snapshot.snapshot import Snapshot

_LARGEST_BATCH = 1_024


class Hit(NamedTuple):
    """A capability as a match for one need. `meaning` is the embeddings' cosine, and `score` is what it ranks by.

    `confidence` is None until the judge has read it. A stage that learns more gives a new hit.
    """

    capability: Capability
    meaning: float
    score: float
    confidence: float | None = None
    judged_by: JudgedBy = "local"
    input_checked: bool = False
    stopped_by: GateCode | None = None
    copies: tuple["Hit", ...] = ()

    @property
    def target_id(self) -> int:
        return self.capability.target_id


class HitBatch(NamedTuple):
    """Some hits, best first. Every match that scores above `complete_to` is in this batch or in an earlier one."""

    hits: list[Hit]
    complete_to: float


class RankedStream:
    """The rows of `among`, in order of score. Make it under the snapshot's lock; reading it needs no lock.

    A flood of listings could fill any number of top places. So each batch also holds the best match of each
    leading provider and of each leading text, however far down those rank.
    """

    def __init__(self, snapshot: Snapshot, scores: Scores, among: Mask) -> None:
        self._capabilities = snapshot.rows
        self._scores = scores
        self._rows = np.flatnonzero(among)
        self._tie_break = snapshot.tie_break.values
        self._groupings = (snapshot.facets[facets.domain].codes.values, snapshot.index.text_of_row.values)

    def batches(self, size: int) -> Iterator[HitBatch]:
        """The first has the best `size` rows. Later ones are larger, and no row comes twice."""
        rows = self._rows
        while len(rows):
            keys = self._scores.total[rows] + self._tie_break[rows]
            top = _largest(keys, size)
            places = top
            if len(rows) > size:
                for group_of_row in self._groupings:
                    places = np.union1d(places, _leaders(group_of_row[rows], keys, size // 2))
            best_first = places[np.lexsort((places, -keys[places]))]
            hits = [self._hit(row) for row in rows[best_first].tolist()]
            yield HitBatch(hits, complete_to=float(self._scores.total[rows[top]].min()))
            rows = np.delete(rows, places)
            size = min(2 * size, _LARGEST_BATCH)

    def best(self, size: int) -> list[Hit]:
        """The first batch alone."""
        batch = next(self.batches(size), None)
        return batch.hits if batch else []

    def hit_at(self, row: int) -> Hit | None:
        """Any row that was scored, whether or not it is among these."""
        return self._hit(row) if row < len(self._scores.total) else None

    def count_ahead_of(self, row: int) -> int:
        keys = self._scores.total + self._tie_break
        return int(np.count_nonzero(keys[self._rows] > keys[row]))

    def _hit(self, row: int) -> Hit:
        return Hit(self._capabilities[row], float(self._scores.meaning[row]), float(self._scores.total[row]))


def _leaders(groups: NDArray[Any], keys: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The place of the best member of each of the `count` best groups."""
    best_key = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(best_key, groups, keys)
    leaders = np.flatnonzero(keys == best_key[groups])
    return leaders[_largest(keys[leaders], count)]


def _largest(keys: NDArray[Any], count: int) -> NDArray[np.intp]:
    """The places of the largest keys, in no order."""
    if len(keys) <= count:
        return np.arange(len(keys))
    return np.argpartition(keys, -count)[-count:]
