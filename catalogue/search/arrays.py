"""An array that rows are appended to, and the frozen form that every part of an index can take."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Mask = NDArray[np.bool_]

# Arrays by name, or further groups of them. A part that is made from these uses them in place, so they may be mapped.
Frozen = Mapping[str, Any]
EMPTY: Frozen = MappingProxyType({})


class Growing:
    """It starts with the rows of `start`, which are copied only when more are added."""

    def __init__(self, dtype: DTypeLike, start: NDArray[Any] | None = None, *, width: int | None = None) -> None:
        self._buffer = np.zeros((0,) if width is None else (0, width), dtype) if start is None else start
        self.values = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, rows: ArrayLike) -> None:
        added = np.asarray(rows, self._buffer.dtype)
        start, end = len(self), len(self) + len(added)
        if end > len(self._buffer):
            self._buffer = np.zeros((end * 3 // 2, *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[:start] = self.values
        if end > start:
            self._buffer[start:end] = added
        self.values = self._buffer[:end]


def among(numbers: NDArray[Any], count: int) -> Mask:
    """For each number below `count`, whether it is one of `numbers`."""
    present = np.zeros(count, np.bool_)
    present[numbers] = True
    return present


def renumbering(kept: Mask) -> NDArray[np.int32]:
    """The new number of each old one, once all but the `kept` are dropped."""
    return np.cumsum(kept, dtype=np.int32) - np.int32(1)
