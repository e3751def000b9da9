"""The late checks: the budgets and the input. They read one match at a time, so they cannot run over columns."""

import time
from typing import NamedTuple

from catalogue.base.jsontext import as_object, load
from catalogue.gates.gates import GateResult, Gates
from catalogue.gates.wording import as_sentence
from catalogue.intent.budget import Budget
from catalogue.intent.intent import Intent
from catalogue.model.plan import GateCode, Objection
from catalogue.resolve.stream import Hit
from catalogue.schemas.safety import check_input, input_fault

# The processor time that merchants' schemas may take in one plan. Each check earns a little more, so a long run of
# ordinary schemas never uses it up, and a run of slow ones soon does.
_INPUT_SECONDS = 0.04
_SECONDS_EARNED_BY_A_CHECK = 0.0002


class Sifted(NamedTuple):
    """How a batch fared. The `unchecked` are within the budgets, but no time was left for their schemas."""

    passed: list[Hit]
    stopped: list[Hit]
    unchecked: list[Hit]


class LateChecks:
    """The budgets and the input of one intent, for matches that have already passed `gates`."""

    def __init__(self, intent: Intent, gates: Gates, now: int) -> None:
        self._gates = gates
        self._now = now
        self._input = intent.input
        self._budget = Budget(intent.budgets_left) if intent.budgets_left else None
        self._seconds_left = _INPUT_SECONDS
        self._checked: dict[int, GateResult] = {}

    def sift(self, hits: list[Hit]) -> Sifted:
        """`hits` come best first, so that if time runs out, it is the weakest that go unchecked."""
        sifted = Sifted([], [], [])
        for hit in hits:
            if self._budget and self.check(hit).route is None:
                sifted.stopped.append(hit._replace(stopped_by=GateCode.BUDGET_EXCEEDED))
            elif self._seconds_left <= 0:
                sifted.unchecked.append(hit)
            elif (fits := self._input_fits(hit)) is None:
                sifted.passed.append(hit)
            elif fits:
                sifted.passed.append(hit._replace(input_checked=True))
            else:
                sifted.stopped.append(hit._replace(input_checked=True, stopped_by=GateCode.INPUT_INVALID))
        return sifted

    def check(self, hit: Hit) -> GateResult:
        """How a match fares against the gates and the budgets together."""
        if hit.target_id not in self._checked:
            gates = self._gates + self._budget.gates(hit.capability) if self._budget else self._gates
            self._checked[hit.target_id] = gates.check(hit.capability, self._now)
        return self._checked[hit.target_id]

    def objections(self, hit: Hit) -> list[Objection]:
        """Why a gate or a late check stopped this match."""
        objections = list(self.check(hit).objections)
        schema = hit.capability.input_schema_json
        if hit.stopped_by is GateCode.INPUT_INVALID and schema and self._input is not None:
            fault = input_fault(schema, self._input)
            objections.append(
                Objection(
                    code=GateCode.INPUT_INVALID, note=fault, message=as_sentence(f"it refuses the input: {fault}")
                )
            )
        return objections

    def takes_the_input(self, hit: Hit) -> bool:
        """Whether the input passed its schema, and the schema names all of it. One that allows anything says little."""
        if not self._input or not hit.input_checked:
            return False
        schema = as_object(load(hit.capability.input_schema_json or "{}"))
        return self._input.keys() <= as_object(schema.get("properties")).keys()

    def _input_fits(self, hit: Hit) -> bool | None:
        """None if there is no input, or it cannot be checked."""
        if self._input is None:
            return None
        started = time.thread_time()
        fits = check_input(hit.capability.input_schema_json, self._input)
        self._seconds_left += _SECONDS_EARNED_BY_A_CHECK - (time.thread_time() - started)
        return fits
