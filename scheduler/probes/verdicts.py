"""Turning probes into verdicts: the store is read, `catalogue.history` and the cadence decide, and the store writes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from catalogue.history.probes import TargetUpdate, target_update
from catalogue.history.terms import terms_change
from catalogue.model.target.lifecycle import advance_origin, has_come_back
from catalogue.model.target.targets import Probe
from catalogue.store.crawl import origins, outcomes, sweeps, terms
from catalogue.store.crawl.status import last_target_of_first_crawl
from catalogue.store.crawl.terms import TermsRows
from catalogue.store.db.database import Connection
from catalogue.store.db.statements import chunks
from crawler.probe.http import PROBER_VERSION
from scheduler.cadence import ORIGIN_DOWN_MS, Cadence

_SIBLINGS_TRIED = 2


def compare_terms(connection: Connection, probes: Sequence[Probe]) -> dict[int, TermsRows]:
    """The rows that new terms call for, by target. It only reads, and so holds up no writer."""
    rows: dict[int, TermsRows] = {}
    for batch in chunks([probe for probe in probes if probe.outcome.terms]):
        stored = terms.load_terms(connection, batch)
        changes = {}
        for probe in batch:
            if change := terms_change(stored.get(probe.target_id), probe):
                if change.differences:
                    change = change.within_allowance(terms.events_lately(connection, probe.target_id, probe.at))
                changes[probe.target_id] = change
        rows |= terms.rows_for(connection, changes)
    return rows


def record(
    connection: Connection, probes: Sequence[Probe], cadence: Cadence, compared: Mapping[int, TermsRows] | None = None
) -> list[TargetUpdate]:
    """`probes` holds each target at most once. A crawl passes the terms that it `compared` before it began to write."""
    compared = compare_terms(connection, probes) if compared is None else compared
    first_crawl_end = last_target_of_first_crawl(connection)
    recorded = []
    for batch in chunks(probes):
        targets = outcomes.load_targets(connection, [probe.target_id for probe in batch])
        updates, new_terms = [], []
        for probe in batch:
            target = targets[probe.target_id]
            rows = compared.get(target.id) if probe.outcome.terms else None
            update = target_update(
                target,
                probe,
                terms_changed=bool(rows and rows.events),
                method_is_taken=outcomes.is_method_taken(connection, target, probe.outcome.method),
                first_crawl_end=first_crawl_end,
            )
            update.after.due_at = cadence.next_due(probe, update.after)
            updates.append(update)
            if rows:
                new_terms.append(rows)
        outcomes.write_updates(connection, updates, new_terms, PROBER_VERSION)
        recorded += updates
    return recorded


def alert_siblings(connection: Connection, updates: Sequence[TargetUpdate], cadence: Cadence, due_at: int) -> None:
    """A seller's routes mostly change and fail together. Each silent one has two more tried, and so on."""
    changed = {one.after.address.origin: one for one in updates if cadence.calls_for_sweep(one)}
    for one in changed.values():
        sweeps.sweep(connection, one.after.address, one.before.probed_at or 0, one.probe.at, due_at)
    silent = [one.after.address for one in updates if cadence.calls_for_a_look_around(one)]
    for address, count in Counter(address._replace(path="/", query="") for address in silent).items():
        sweeps.look_around(connection, address, _SIBLINGS_TRIED * count, due_at)


def record_origin_health(connection: Connection, probes: Sequence[Probe], cadence: Cadence) -> None:
    """An origin's routes go out together when it is found down, and come back with it."""
    asked = [probe for probe in probes if probe.outcome.steps]
    addresses = {probe.job.address.origin: probe.job.address for probe in asked}
    before = origins.load_standings(connection, list(addresses))
    after = dict(before)
    for probe in asked:
        origin = probe.job.address.origin
        after[origin] = advance_origin(after[origin], probe)
    for origin, address in addresses.items():
        was, now = before[origin], after[origin]
        if now.is_down and not was.is_down:
            origins.take_routes_out(connection, address, now.probed_at, now.probed_at + ORIGIN_DOWN_MS)
        elif has_come_back(was, now):
            origins.bring_routes_back(connection, address, now.probed_at)
    listed = origins.listed_routes(connection, list(addresses.values()))
    checks = {
        address: (after[origin], cadence.next_origin_check(after[origin], listed[origin]))
        for origin, address in addresses.items()
    }
    origins.save_standings(connection, checks)
