"""An agent's own word that an API's answer was useless. It moves that agent's plans, and nobody else's."""

from dataclasses import dataclass

from buyer.journal import Journal, Operation
from catalogue.base.clock import DAY, Clock, moment
from catalogue.store.db.database import Database

SET_ASIDE_DAYS = 7
_MOST_IN_FORCE = 200


class Report(Operation):
    """Its key is that of the purchase."""

    KIND = "report"

    is_open: bool = False
    tool_id: str
    reason: str


@dataclass(frozen=True)
class Reports:
    database: Database
    agent: str
    clock: Clock

    def add(self, purchase_id: str, tool_id: str, reason: str) -> None:
        """A purchase is reported once."""
        journal = Journal(self.database, Report, self.clock)
        with journal.driving(purchase_id):
            if journal.by_key(self.agent, purchase_id) is None:
                journal.write(Report(owner=self.agent, key=purchase_id, tool_id=tool_id, reason=reason), "reported")

    def set_aside(self) -> list[str]:
        """The tool ids, as gates spell them."""
        since = moment(self.clock() - SET_ASIDE_DAYS * DAY)
        latest = Journal(self.database, Report, self.clock).find(owner=self.agent, limit=_MOST_IN_FORCE)
        return sorted({report.tool_id.lower() for report in latest if report.steps[0].at > since})
