"""The operator's block list and allow list."""

from collections.abc import Sequence

from catalogue.model.address import Address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.rules import InternalSources, Rule, Subjects
from catalogue.model.target.targets import Outcome

KINDS = ("block", "allow")


class Blocks:
    """A block stops every request that it covers. An allow list stops only targets, so that sources are still read.

    `version` says which stored rules these are. `internal` has the sources that may be read at a private address.
    """

    def __init__(self, rules: Sequence[Rule] = ()) -> None:
        self.replace(rules, version=None)

    def replace(self, rules: Sequence[Rule], version: int | None) -> None:
        self._blocked = Subjects(rule for rule in rules if rule.kind == "block")
        self._allowed = Subjects(rule for rule in rules if rule.kind == "allow")
        self.internal = InternalSources(rules)
        self.version = version

    def of_request(self, address: Address) -> Outcome | None:
        rule = next(self._blocked.covering(address), None)
        return Outcome(ProbeReason.OPERATOR_BLOCK, rule.value or "the operator blocks it") if rule else None

    def of_target(self, address: Address) -> Outcome | None:
        if blocked := self.of_request(address):
            return blocked
        if self._allowed and not any(self._allowed.covering(address)):
            return Outcome(ProbeReason.OPERATOR_BLOCK, "it is not on the operator's allow list")
        return None
