"""Totals for each provider."""

from sqlalchemy import Connection, case, func, select

from catalogue.base.clock import moment, moment_or_none
from catalogue.model.reasons import State
from catalogue.model.reports import Provider
from catalogue.store.lookup import PROVIDER_NAME, Condition
from catalogue.store.tables import targets


def providers_where(connection: Connection, which: Condition) -> list[Provider]:
    """By name."""
    admitted = func.count(case((targets.c.state == State.ADMITTED, 1)))
    totals = func.count(), admitted, func.min(targets.c.first_seen), func.max(targets.c.observed_at)
    rows = connection.execute(select(PROVIDER_NAME, *totals).where(which).group_by(PROVIDER_NAME))
    return [
        Provider(
            provider=name, targets=count, admitted=live, first_seen=moment(first), observed_at=moment_or_none(last)
        )
        for name, count, live, first, last in sorted(map(tuple, rows))
    ]
