"""An array that rows are appended to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Mask = NDArray[np.bool_]


class Growing:
    def __init__(self, dtype: DTypeLike, width: int | None = None) -> None:
        self._buffer: NDArray[Any] = np.zeros((16,) if width is None else (16, width), dtype)
        self.values = self._buffer[:0]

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
