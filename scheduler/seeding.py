"""Bringing the store in line with the seed files. Blocks and labels take effect here, before any request."""

from dataclasses import replace

from catalogue.model.address import parse_address
from catalogue.model.reasons import Reason
from catalogue.model.reports import SourceReport
from catalogue.model.targets import Nomination, Rule, Trust
from catalogue.store import queue
from catalogue.store import seeds as stored_seeds
from catalogue.store.database import Connection
from catalogue.store.heirs import keeping_heirs_in_step
from catalogue.store.intake import Intake
from catalogue.store.outcomes import Result, record
from crawler.net.blocks import Blocks
from crawler.net.guard import Guard
from crawler.probe.http import PROBER_VERSION
from crawler.seeds.loader import Seeds
from scheduler.cadence import Cadence
from scheduler.context import Context
from scheduler.due_sources import seeded_places


def apply_seeds(connection: Connection, context: Context, seeds: Seeds) -> tuple[Blocks, list[SourceReport]]:
    """Gives the blocks that are now in force, and a report for each file that names resources."""
    now, guard = context.clock(), context.guard
    stated = [_upgraded_rule(guard, rule) for rule in seeds.rules]
    rules = stored_seeds.replace_rules(connection, stated, seeds.supersede)
    resources = {seed_file: upgraded(guard, named) for seed_file, named in seeds.resources.items()}
    with keeping_heirs_in_step(connection, now):
        stored_seeds.unseed(connection, [seed for named in resources.values() for seed in named], seeds.supersede)
        reports = _nominate(connection, Intake(context.max_provider_targets), resources, now)
    stored_seeds.label_origins(connection)
    stored_seeds.mark_seeded_sources(connection, {place.name for place in seeded_places(seeds, guard)})
    blocks = Blocks(rules)
    apply_blocks(connection, blocks, now)
    if guard.unsafe_allowed:
        queue.make_due_by_reason(connection, Reason.UNSAFE_ADDRESS, now)
    return blocks, reports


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


def apply_blocks(connection: Connection, blocks: Blocks, now: int) -> None:
    """Gives a verdict to each target that a block now covers, and makes due those that none covers any longer."""
    covered, freed = stored_seeds.out_of_step(connection, blocks.covers)
    outcomes = ((job, blocks.outcome(job.address)) for job in queue.load_jobs(connection, covered))
    results = [Result(job.target_id, now, outcome) for job, outcome in outcomes if outcome]
    record(connection, results, Cadence(), PROBER_VERSION)
    queue.make_targets_due(connection, freed, now)


def upgraded(guard: Guard, nominations: list[Nomination]) -> list[Nomination]:
    """With the addresses that would really be dialled."""
    addresses = ((nomination, guard.upgraded(nomination.address)) for nomination in nominations)
    return [named if address is named.address else replace(named, address=address) for named, address in addresses]


def _upgraded_rule(guard: Guard, rule: Rule) -> Rule:
    if rule.kind != "category":
        return rule
    return rule._replace(subject=guard.upgraded(parse_address(rule.subject)).origin)
