"""Capabilities as packed rows. One becomes an object only when it is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

from catalogue.model.call.inputs import LearnedInputs
from catalogue.model.call.request import InputLayout
from catalogue.model.capability import Capability, Document
from catalogue.model.cautions import Deliveries, EarlierOffer
from catalogue.model.payment.terms import Option
from catalogue.search.arrays import EMPTY, Frozen, Mask
from catalogue.snapshot.columns import Column

# No column of facets is made from these, so a change to them needs no new row.
_CHANGING = {
    "health": ("observed_at", "recent_probe", "recent_paid", "deliveries", "valid_answers", "facilitator_read_at"),
    "quote": ("accepts_json", "learned"),
}
# These repeat across a provider's routes and mirrors, so they are kept apart, where one copy serves.
_TEXTS = ("name", "description", "document", "input_schema_json", "input_example_json", "input_layout")
_PLACED = {*_TEXTS, "options", *_CHANGING["health"], *_CHANGING["quote"]}
_STEADY = {
    "texts": _TEXTS,
    "options": ("options",),
    "own": tuple(field.name for field in fields(Capability) if field.name not in _PLACED),
}
_PARTS = _STEADY | _CHANGING
_KEPT_UNPACKED = 4_096


def _plain_options(options: Sequence[Option]) -> Any:
    return tuple(map(tuple, options))


def _options(plain: Any) -> tuple[Option, ...]:
    return tuple(map(Option._make, plain))


# The fields that hold named tuples: how each becomes plain tuples, and how it comes back.
_CONVERTED: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "options": (_plain_options, _options),
    "document": (tuple, Document._make),
    "input_layout": (tuple, InputLayout._make),
    "deliveries": (tuple, Deliveries._make),
    "learned": (tuple, LearnedInputs._make),
    "earlier_offers": (
        lambda offers: tuple((until, _plain_options(options)) for until, options in offers),
        lambda plain: tuple(EarlierOffer(until, _options(options)) for until, options in plain),
    ),
}


def _packer(names: Sequence[str]) -> Callable[[Capability], tuple[Any, ...]]:
    """A function that gives those fields of a capability as plain values."""
    read = attrgetter(*names)
    conversions = [(place, _CONVERTED[name][0]) for place, name in enumerate(names) if name in _CONVERTED]

    def pack(capability: Capability) -> tuple[Any, ...]:
        values = list(read(capability)) if len(names) > 1 else [read(capability)]
        for place, to_plain in conversions:
            values[place] = to_plain(values[place])
        return tuple(values)

    return pack


_PACKERS = {part: _packer(names) for part, names in _PARTS.items()}


class Rows:
    """Each row is a few parts, and a part that several rows have is kept once."""

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self._parts = {part: Column(frozen.get(part, EMPTY)) for part in _PARTS}
        self._unpacked: dict[tuple[int, ...], Capability] = {}

    def __len__(self) -> int:
        return len(self._parts["own"].codes)

    def __getitem__(self, row: int) -> Capability:
        codes = tuple(column.codes.values.item(row) for column in self._parts.values())
        if (capability := self._unpacked.get(codes)) is None:
            if len(self._unpacked) >= _KEPT_UNPACKED:
                self._unpacked.clear()
            capability = self._unpacked[codes] = self._unpack(codes)
        return capability

    def _unpack(self, codes: tuple[int, ...]) -> Capability:
        values: dict[str, Any] = {}
        for (part, names), code in zip(_PARTS.items(), codes, strict=True):
            values.update(zip(names, self._parts[part].values[code], strict=True))
        for name, (_, from_plain) in _CONVERTED.items():
            values[name] = from_plain(values[name])
        return Capability(**values)

    def extend(self, capabilities: Sequence[Capability]) -> None:
        for part, column in self._parts.items():
            column.extend(map(_PACKERS[part], capabilities))

    def rewrite(self, row: int, capability: Capability) -> bool:
        """Puts the capability in that row, if only its health or its quote differs. Says whether it did."""
        if any(self._parts[part][row] != _PACKERS[part](capability) for part in _STEADY):
            return False
        for part in _CHANGING:
            column = self._parts[part]
            column.codes.values[row] = column.values.add(_PACKERS[part](capability))
        return True

    def freeze(self, live: Mask) -> Frozen:
        return {part: column.freeze(live) for part, column in self._parts.items()}
