"""The one way to a plan. The command line, HTTP, MCP, Python, the pages and the buyer's service all take it."""

from collections.abc import Callable
from dataclasses import dataclass

from catalogue.intent.budget import Remainder
from catalogue.intent.intent import Intent, under_profile
from catalogue.intent.policy import Policy
from catalogue.intent.profile import Profile
from catalogue.model.plan import Plan
from catalogue.store.db.database import StoreError

_NO_LEDGER = "The ledger cannot be read just now, so this plan does not allow for what has been spent."


@dataclass(frozen=True)
class Planner:
    """Puts an intent under the standing profile and what is left of its budgets, and then resolves it.

    `resolve` is a catalogue's, here or on a server. `profile` binds every plan. `remainders` reads the ledger.
    """

    resolve: Callable[[Intent], Plan]
    profile: Profile | None = None
    remainders: Callable[[Policy], list[Remainder]] | None = None

    def plan(self, intent: Intent, *, for_stranger: bool = False) -> Plan:
        """An intent that states `budgetsLeft` is taken at its word.

        The ledger is not read for a stranger's own profile, or a guessed agent id would show the operator's spending.
        """
        has_strangers_profile = for_stranger and intent.profile is not None
        intent = under_profile(intent, self.profile)
        if self.remainders is None or intent.profile is None or intent.profile.policy is None:
            return self.resolve(intent)
        if intent.budgets_left is not None or has_strangers_profile:
            return self.resolve(intent)
        try:
            remainders = self.remainders(intent.profile.policy)
        except StoreError:
            plan = self.resolve(intent)
            plan.notices.append(_NO_LEDGER)
            return plan
        return self.resolve(intent.with_budgets_left(remainders))
