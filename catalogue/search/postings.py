"""For each stem's number, the rows that use it."""

from array import array
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from catalogue.search.arrays import EMPTY, Frozen, Mask, renumbering


class Postings:
    """The frozen rows of stem `n` are `rows[starts[n]:starts[n + 1]]`. Later rows are appended to `added`."""

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self._rows = frozen.get("rows", np.zeros(0, np.int32))
        self._starts = frozen.get("starts", np.zeros(1, np.int64))
        self.added: dict[int, array[int]] = defaultdict(lambda: array("i"))

    def __getitem__(self, stem: int) -> NDArray[np.int32]:
        is_frozen = stem + 1 < len(self._starts)
        frozen = self._rows[self._starts[stem] : self._starts[stem + 1]] if is_frozen else self._rows[:0]
        return np.concatenate([frozen, np.array(self.added.get(stem, ()), np.int32)])

    def freeze(self, stem_count: int, live: Mask) -> tuple[Frozen, Mask]:
        """The postings of the `live` rows, and which stems have any. The others are dropped."""
        added = list(self.added)
        stems = np.concatenate([np.arange(len(self._starts) - 1), added]).astype(np.int32)
        counts = np.concatenate([np.diff(self._starts), [len(self.added[stem]) for stem in added]]).astype(np.int64)
        rows = np.concatenate([self._rows, np.frombuffer(b"".join(self.added.values()), np.int32)])

        is_live = live[rows]
        stem_of_posting = np.repeat(stems, counts)[is_live]
        rows = renumbering(live)[rows[is_live][np.argsort(stem_of_posting, kind="stable")]]
        uses = np.bincount(stem_of_posting, minlength=stem_count)
        return {"rows": rows, "starts": np.cumsum(np.append(0, uses[uses > 0]))}, uses > 0
