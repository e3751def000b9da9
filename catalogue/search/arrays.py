"""The parts that an index is built from. Each can be added to, frozen, and then used with no loading."""

import marshal
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Mask = NDArray[np.bool_]

# Arrays by name, or further groups of them. A part that is made from these uses them in place, so they may be mapped.
Frozen = Mapping[str, Any]
EMPTY: Frozen = MappingProxyType({})


# The last version with no back-references, so that equal values give equal bytes.
_MARSHAL_VERSION = 2
_NUMBER_BITS = 32
_NUMBER_MASK = (1 << _NUMBER_BITS) - 1


class GrowableArray:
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


class InternTable:
    """Values are made of plain tuples, frozensets, text, bytes and numbers. They are only ever added.

    Frozen values lie end to end in `heap`. Each of the sorted `keys` is a value's checksum followed by its number.
    """

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self._heap = frozen.get("heap", np.zeros(0, np.uint8)).data
        self._starts = frozen.get("starts", np.zeros(1, np.int64)).data
        self._keys = frozen.get("keys", np.zeros(0, np.uint64)).data
        self._added: list[bytes] = []
        self._added_numbers: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self._keys) + len(self._added)

    def __getitem__(self, number: int) -> Any:
        if number >= len(self._keys):
            return marshal.loads(self._added[number - len(self._keys)])
        return marshal.loads(self._frozen_bytes(number))

    def since(self, number: int) -> Iterator[Any]:
        return map(self.__getitem__, range(number, len(self)))

    def number_of(self, value: Any) -> int | None:
        return self._find(marshal.dumps(value, _MARSHAL_VERSION))

    def add(self, value: Any) -> int:
        """The value's number, which is a new one if the value is."""
        packed = marshal.dumps(value, _MARSHAL_VERSION)
        number = self._find(packed)
        if number is None:
            number = self._added_numbers[packed] = len(self)
            self._added.append(packed)
        return number

    def freeze(self, kept: Mask) -> Frozen:
        """The `kept` values, in the same order."""
        frozen_count, new_number = len(self._keys), renumbering(kept).astype(np.uint64)
        old_kept, old_sizes, old_keys = kept[:frozen_count], np.diff(self._starts), np.asarray(self._keys)
        added = [self._added[place] for place in np.flatnonzero(kept[frozen_count:]).tolist()]

        old_bytes = np.asarray(self._heap)[np.repeat(old_kept, old_sizes)]
        heap = np.concatenate([old_bytes, np.frombuffer(b"".join(added), np.uint8)])
        sizes = np.concatenate([[0], old_sizes[old_kept], np.fromiter(map(len, added), np.int64)])

        old_keys = old_keys[kept[old_keys & _NUMBER_MASK]]
        checksums = np.concatenate([old_keys >> _NUMBER_BITS, np.fromiter(map(zlib.crc32, added), np.uint64)])
        numbers = np.concatenate([new_number[old_keys & _NUMBER_MASK], new_number[frozen_count:][kept[frozen_count:]]])
        return {"heap": heap, "starts": np.cumsum(sizes), "keys": np.sort(checksums << _NUMBER_BITS | numbers)}

    def _frozen_bytes(self, number: int) -> memoryview:
        return self._heap[self._starts[number] : self._starts[number + 1]]  # type: ignore[no-any-return]

    def _find(self, packed: bytes) -> int | None:
        number = self._added_numbers.get(packed)
        if number is not None or not self._keys:
            return number
        checksum = zlib.crc32(packed)
        for place in range(bisect_left(self._keys, checksum << _NUMBER_BITS), len(self._keys)):
            key: int = self._keys[place]
            if key >> _NUMBER_BITS != checksum:
                break
            if bytes(self._frozen_bytes(key & _NUMBER_MASK)) == packed:
                return key & _NUMBER_MASK
        return None
