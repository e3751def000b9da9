"""Plans that leave out what the budgets cannot cover."""

from buyer.client.ledger import DEFAULT_SESSION, Ledger
from catalogue.base import limits
from catalogue.intent.intent import Intent
from catalogue.model.plan import Plan
from catalogue.service import Catalogue
from catalogue.store.database import Database


def with_budgets(intent: Intent, ledger: Ledger) -> Intent:
    """The intent, saying what is left of each budget that has been drawn on."""
    return intent.model_copy(update={"budgets_left": ledger.remainders()[: limits.LIST_ENTRIES]})


def affordable_plan(catalogue: Catalogue, intent: Intent, ledger: Database, session: str = DEFAULT_SESSION) -> Plan:
    if intent.profile is None or catalogue.store_is_away:
        return catalogue.resolve(intent)
    return catalogue.resolve(with_budgets(intent, Ledger(ledger, intent.profile.policy, catalogue.clock, session)))
