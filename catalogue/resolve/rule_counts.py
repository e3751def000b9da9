"""How many capabilities each rule stops by itself, and how many of those only lack the data that it asks for."""

import numpy as np
from pydantic import Field

from catalogue.base.wire import Reply
from catalogue.gates.gates import Gates
from catalogue.gates.remedies import NamedRule, named
from catalogue.model.units import counted
from catalogue.search.arrays import Mask
from catalogue.snapshot.snapshot import Snapshot


class RuleCount(Reply):
    rule: str
    stops: int = Field(description="Whatever the other rules do.")
    lacking_data: int = Field(description="How many of those it stops because it lacks its information.")
    remedy: str | None


class RuleCounts(Reply):
    capabilities: int
    eligible: int = Field(description="How many pass every rule.")
    rules: list[RuleCount] = Field(description="Those that stop the most come first.")

    @property
    def why_none(self) -> str | None:
        """The rule that is most to blame, if there are capabilities and none passes."""
        if self.eligible or not self.capabilities:
            return None
        worst = self.rules[0]
        if worst.stops == self.capabilities:
            blame = f"The rule {worst.rule} stops them all"
        else:
            blame = f"Its rules stop them between them, and {worst.rule} stops the most, {worst.stops:,}"
        lack = f", and lacks its data for {worst.lacking_data:,}" if worst.lacking_data else ""
        total = counted(self.capabilities, "API")
        return f"The profile admits none of the catalogue's {total}. {blame}{lack}. {worst.remedy or ''}".strip()


def rule_counts(snapshot: Snapshot, gates: Gates, among: Mask, now: int) -> RuleCounts:
    """Of the rows `among`. Call it under the snapshot's lock."""
    passing, _ = snapshot.passing(gates, now)
    stopped: dict[NamedRule, Mask] = {}
    lacking: dict[NamedRule, Mask] = {}
    for gate, rows, without_data in snapshot.stopped_by_each(gates, now):
        rule = named(gate)
        stopped[rule] = stopped.get(rule, False) | (rows & among)
        lacking[rule] = lacking.get(rule, False) | (rows & without_data & among)
    counts = [_count(rule, _size(rows), _size(lacking[rule])) for rule, rows in stopped.items()]
    counts.sort(key=lambda count: -count.stops)
    return RuleCounts(capabilities=_size(among), eligible=_size(passing & among), rules=counts)


def _count(rule: NamedRule, stops: int, lacking: int) -> RuleCount:
    would_help = lacking or (stops and rule.for_all)
    return RuleCount(rule=rule.name, stops=stops, lacking_data=lacking, remedy=rule.remedy if would_help else None)


def _size(rows: Mask) -> int:
    return int(np.count_nonzero(rows))
