"""Joining the planner to the buyer's ledger, so that plans leave out what the budgets cannot cover."""

from collections.abc import Callable

from buyer.client.ledger import DEFAULT_SESSION, Ledger
from catalogue.intent.budget import Remainder
from catalogue.intent.policy import Policy
from catalogue.intent.profile import Profile
from catalogue.query.catalogue import Catalogue
from catalogue.query.planning import Planner
from catalogue.store.db.database import Database, StoreError


def planner_for(
    catalogue: Catalogue, profile: Profile | None, open_ledger: Callable[[], Database], session: str = DEFAULT_SESSION
) -> Planner:
    """A planner over a local catalogue. `open_ledger` is called only for a plan that has budgets to allow for."""

    def remainders(policy: Policy) -> list[Remainder]:
        if not policy.budgets.amounts_in_every_scope:
            return []
        if catalogue.store_is_away:
            raise StoreError("The store is away.")  # asking it again would hold up every plan
        return Ledger(open_ledger(), policy, catalogue.clock, session).remainders()

    return Planner(catalogue.resolve, profile, remainders)
