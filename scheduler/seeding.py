"""Bringing the store in line with the seed files. Blocks and labels take effect here, before any request."""

from dataclasses import replace

from catalogue.model.address import parse_address
from catalogue.model.reasons import Reason
from catalogue.model.reports import SourceReport
from catalogue.model.rules import Rule
from catalogue.model.targets import Nomination, Trust
from catalogue.store import queue
from catalogue.store import seeds as stored_seeds
from catalogue.store.database import Connection
from catalogue.store.heirs import keeping_heirs_in_step
from catalogue.store.intake import Intake
from catalogue.store.labels import LABELLING_KINDS, relabel
from catalogue.store.lookup import EVERYTHING
from catalogue.store.rules import replace_rules
from crawler.net.guard import Guard
from crawler.seeds.loader import Seeds
from scheduler.blocking import apply_blocks
from scheduler.context import Context
from scheduler.due_sources import seeded_places


def apply_seeds(connection: Connection, context: Context, seeds: Seeds) -> list[SourceReport]:
    """Gives a report for each file that names resources."""
    now, guard = context.clock(), context.guard
    stated = [_upgraded_rule(guard, rule) for rule in seeds.rules]
    changed = replace_rules(connection, stated, lambda rule: seeds.supersede(rule.seed_file))
    if any(rule.kind in LABELLING_KINDS for rule in changed):
        relabel(connection, EVERYTHING)
    resources = {seed_file: upgraded(guard, named) for seed_file, named in seeds.resources.items()}
    with keeping_heirs_in_step(connection, now):
        stored_seeds.unseed(connection, [seed for named in resources.values() for seed in named], seeds.supersede)
        reports = _nominate(connection, Intake(context.max_provider_targets), resources, now)
    stored_seeds.mark_seeded_sources(connection, {place.name for place in seeded_places(seeds, guard)})
    apply_blocks(connection, EVERYTHING, now)
    if guard.unsafe_allowed:
        queue.make_due_by_reason(connection, Reason.UNSAFE_ADDRESS, now)
    return reports


def _nominate(
    connection: Connection, intake: Intake, resources: dict[str, list[Nomination]], now: int
) -> list[SourceReport]:
    reports = []
    for seed_file, named in resources.items():
        counts = intake.nominate(connection, named, seed_file, Trust.SEED, now)
        reports.append(
            SourceReport(source=seed_file, kind="seeds", fetched=len(named), new=counts["new"], known=counts["known"])
        )
    return reports


def upgraded(guard: Guard, nominations: list[Nomination]) -> list[Nomination]:
    """With the addresses that would really be dialled."""
    addresses = ((nomination, guard.upgraded(nomination.address)) for nomination in nominations)
    return [named if address is named.address else replace(named, address=address) for named, address in addresses]


def _upgraded_rule(guard: Guard, rule: Rule) -> Rule:
    if rule.kind != "category":
        return rule
    return rule._replace(subject=guard.upgraded(parse_address(rule.subject)).origin)
