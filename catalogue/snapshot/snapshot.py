"""The admitted capabilities in memory, with the gates run over columns."""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catalogue.gates import facets
from catalogue.gates.gates import CapabilityGate, Gates, OptionGate
from catalogue.gates.rules import Bound, Ceiling, OneOf
from catalogue.model.capability import Capability, Document
from catalogue.model.plan import GateCode
from catalogue.model.topics import Topic
from catalogue.search.arrays import EMPTY, Frozen, GrowableArray, Mask
from catalogue.search.index import Index
from catalogue.search.words import short_name
from catalogue.snapshot.columns import Table
from catalogue.snapshot.measures import Measures
from catalogue.snapshot.options import OptionColumns, dearness_of
from catalogue.snapshot.rows import Rows
from catalogue.store.db.statements import chunks

_NO_ROW = -1
_MEASURED_AT_ONCE = 1_000
_WORD_WITH_A_DIGIT = re.compile(r"\b[^\W\d]*\d\w*")
_IS_EMPTY = OneOf(frozenset({(), frozenset(), None, False}))


def spoken_names(capability: Capability) -> tuple[str, ...]:
    """What people call its provider: the operator's label, or a short name."""
    return capability.provider, short_name(capability.provider), short_name(capability.domain)


def wording(capability: Capability) -> bytes:
    """What a provider's routes share if they say the same, numbers and addresses aside."""
    said = _WORD_WITH_A_DIGIT.sub("", capability.description) or capability.document.text
    return hashlib.blake2b(f"{capability.provider} {said}".encode(errors="replace"), digest_size=8).digest()


class Snapshot:
    """The admitted capabilities, one to a row, with what gates and ranking read kept by column.

    A change of health rewrites a row's measures. Any other change adds a row, and the old one is no longer live.
    """

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self.rows = Rows(frozen.get("rows", EMPTY))
        self.index = Index(frozen.get("index", EMPTY))
        columns, names = [*facets.OF_CAPABILITIES, wording], facets.NAMES | {spoken_names: 3}
        self.facets = Table(columns, names, frozen.get("facets", EMPTY))
        self.target_ids = GrowableArray(np.int64, frozen.get("target_ids"))
        self.tie_break = GrowableArray(np.float64, frozen.get("tie_break"))
        self.size = len(self.target_ids)
        self.live = GrowableArray(np.bool_, np.ones(self.size, np.bool_))
        self.measures = Measures(frozen.get("measures", EMPTY))
        self._options = OptionColumns(frozen.get("options", EMPTY))
        self._row_by_target = GrowableArray(np.int32)
        self._note_rows(0)

    def capability(self, target_id: int) -> Capability | None:
        row = self.row_of(target_id)
        return None if row is None else self.rows[row]

    def capabilities(self) -> list[Capability]:
        return [self.rows[row] for row in np.flatnonzero(self.live.values).tolist()]

    def topic_of(self, capability: Capability) -> Topic | None:
        return self.index.topic(capability.document.judged)

    def apply(self, changes: Iterable[tuple[int, Capability | None]], now: int) -> None:
        """Each target at most once. The index must have the embeddings of any new text."""
        added, rewritten = [], {}
        for target_id, capability in changes:
            row = self.row_of(target_id)
            if row is not None and capability and self.rows.rewrite(row, capability):
                rewritten[row] = capability
                continue
            if row is not None:
                self.live.values[row] = False
                self.size -= 1
            if capability:
                added.append(capability)
        self.measures.rewrite(list(rewritten), list(rewritten.values()), now)
        self._append(added, now)

    def passing(self, gates: Gates, now: int) -> tuple[Mask, Counter[GateCode]]:
        """Which rows pass every gate, and how many each gate was the first to stop."""
        self._measure_again(now)
        passing, stopped = self.live.values.copy(), Counter[GateCode]()
        options = np.ones(len(self._options), np.bool_)

        def narrow(code: GateCode, mask: Mask) -> None:
            before = np.count_nonzero(passing)
            np.logical_and(passing, mask, out=passing)
            stopped[code] += int(before - np.count_nonzero(passing))

        for gate in gates.capability:
            narrow(gate.code, self._where(gate, now))
        for option_gate in gates.option:
            allowed = self._options.where(option_gate)
            if not allowed.all():
                options &= allowed
                narrow(option_gate.code, self._options.rows_offering(options, len(passing)))
        return passing, +stopped

    def stopped_by_each(self, gates: Gates, now: int) -> Iterator[tuple[CapabilityGate | OptionGate, Mask, Mask]]:
        """Each gate with the rows that it stops by itself, and the rows that lack what it reads.

        A ceiling is tried only on options that pass the other gates, since those fix its unit.
        """
        self._measure_again(now)
        row_count = len(self.live)
        for gate in gates.capability:
            yield gate, ~self._where(gate, now), self._lacking(gate)
        in_unit = self._options.passing(gate for gate in gates.option if not isinstance(gate, Ceiling))
        for option_gate in gates.option:
            tried = in_unit if isinstance(option_gate, Ceiling) else np.ones_like(in_unit)
            passed = self._options.rows_offering(tried & self._options.where(option_gate), row_count)
            yield option_gate, self._options.rows_offering(tried, row_count) & ~passed, np.zeros(row_count, np.bool_)

    def dearness(self, gates: Gates) -> NDArray[np.float64]:
        """By row, of the option that a plan under those gates would choose."""
        return self._options.dearness(self._options.passing(gates.option), len(self.live))

    def count_by_network(self, gates: Gates, rows: Mask) -> dict[str, int]:
        return self._options.count_by_network(self._options.passing(gates.option), rows)

    def freeze(self, lock: AbstractContextManager[Any]) -> Frozen:
        """The live rows alone. Plans may go on meanwhile: all that they rewrite is the measures, under `lock`."""
        live = self.live.values
        with lock:
            measures = self.measures.freeze(live)
        return {
            "rows": self.rows.freeze(live),
            "index": self.index.freeze(live),
            "facets": self.facets.freeze(live),
            "target_ids": self.target_ids.values[live],
            "tie_break": self.tie_break.values[live],
            "measures": measures,
            "options": self._options.freeze(live),
        }

    def row_of(self, target_id: int) -> int | None:
        row: int = self._row_by_target.values.item(target_id) if target_id < len(self._row_by_target) else _NO_ROW
        return row if row != _NO_ROW and self.live.values[row] else None

    def _where(self, gate: CapabilityGate, now: int) -> Mask:
        if isinstance(gate, Bound):
            return self.measures.where(gate, now)
        return self.facets[gate.facet].where(gate.test)

    def _lacking(self, gate: CapabilityGate) -> Mask:
        if isinstance(gate, Bound):
            return self.measures.unknown(gate)
        if gate.facet in facets.MAY_BE_LACKING:
            return self.facets[gate.facet].where(_IS_EMPTY)
        return np.zeros(len(self.live), np.bool_)

    def _note_rows(self, first_row: int) -> None:
        """Records where the targets are, for the rows from this one on."""
        ids = self.target_ids.values[first_row:]
        missing = int(ids.max(initial=0)) + 1 - len(self._row_by_target)
        self._row_by_target.extend(np.full(max(missing, 0), _NO_ROW))
        self._row_by_target.values[ids] = np.arange(first_row, len(self.target_ids))

    def _append(self, added: Sequence[Capability], now: int) -> None:
        first_row = len(self.rows)
        self.rows.extend(added)
        self.index.extend([_indexed(capability) for capability in added])
        self.facets.extend(added)
        self.target_ids.extend([capability.target_id for capability in added])
        self.tie_break.extend([_tie_break(capability) for capability in added])
        self.size += len(added)
        self.live.extend([True] * len(added))
        self.measures.extend(added, now)
        self._options.extend(added, first_row)
        self._note_rows(first_row)

    def _measure_again(self, now: int) -> None:
        expired = np.flatnonzero(self.measures.expired(now) & self.live.values).tolist()
        for rows in chunks(expired, _MEASURED_AT_ONCE):
            self.measures.rewrite(rows, [self.rows[row] for row in rows], now)


def _indexed(capability: Capability) -> Document:
    """The provider's name counts as one of its words."""
    document = capability.document
    return document._replace(words=f"{document.words} {short_name(capability.domain)}")


def _tie_break(capability: Capability) -> float:
    """Far below any difference in score. Equal matches are ranked by price, whatever order they were loaded in."""
    return -1e-9 * min(map(dearness_of, capability.options)) - 1e-21 * zlib.crc32(capability.tool_id.encode())
