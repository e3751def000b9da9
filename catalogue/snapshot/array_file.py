"""Frozen arrays in one file, which is mapped and not read into memory.

The file is a stamp, the length of a JSON header, the header, the arrays, and a checksum of all that.
"""

import json
import math
import mmap
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from catalogue.base.jsontext import Json
from catalogue.search.arrays import Frozen

_NUMBER = struct.Struct("<Q")
_ALIGNMENT = 64
_CHECKED_AT_ONCE = 1 << 18


def write_arrays(file: BinaryIO, stamp: bytes, notes: Json, frozen: Frozen) -> None:
    arrays = dict(_flattened(frozen))
    shapes = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    header = json.dumps({"notes": notes, "arrays": shapes}).encode()
    checksum = 0
    head = np.frombuffer(stamp + _NUMBER.pack(len(header)) + header, np.uint8)
    for piece in (head, *arrays.values()):
        content = np.frombuffer(piece, np.uint8).data
        for part in (content, bytes(-len(content) % _ALIGNMENT)):
            file.write(part)
            checksum = zlib.crc32(part, checksum)
    file.write(_NUMBER.pack(checksum))


def map_arrays(file: BinaryIO, stamp: bytes) -> tuple[Json, Frozen] | None:
    """The notes and the arrays, or None if the file has another stamp or is damaged. Writes stay in this process."""
    if file.read(len(stamp)) != stamp or not _is_whole(file):
        return None
    mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    (header_size,) = _NUMBER.unpack_from(mapped, len(stamp))
    offset = len(stamp) + _NUMBER.size + header_size
    header = json.loads(mapped[offset - header_size : offset])
    frozen: dict[str, Any] = {}
    for name, (dtype, shape) in header["arrays"].items():
        offset += -offset % _ALIGNMENT
        array = np.frombuffer(mapped, dtype, math.prod(shape), offset).reshape(shape)
        offset += array.nbytes
        *groups, leaf = name.split("/")
        group = frozen
        for part in groups:
            group = group.setdefault(part, {})
        group[leaf] = array
    return header["notes"], frozen


def _flattened(frozen: Frozen, prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name, part in frozen.items():
        if isinstance(part, np.ndarray):
            yield prefix + name, part
        else:
            yield from _flattened(part, f"{prefix}{name}/")


def _is_whole(file: BinaryIO) -> bool:
    """It reads the file in pieces, since going through the mapping would count all of it as this process's memory."""
    left = file.seek(0, 2) - _NUMBER.size
    file.seek(0)
    checksum = 0
    while left > 0 and (piece := file.read(min(left, _CHECKED_AT_ONCE))):
        checksum = zlib.crc32(piece, checksum)
        left -= len(piece)
    return file.read() == _NUMBER.pack(checksum)
