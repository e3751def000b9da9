"""Bringing the store in line with the seed files, and making blocks hold at once, in running passes too."""

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from catalogue.base.clock import moment
from catalogue.base.errors import InputError
from catalogue.model.address import Address, parse_address
from catalogue.model.target.reasons import ProbeReason
from catalogue.model.target.reports import SourceReport
from catalogue.model.target.rules import BY_COMMAND, Rule, host_of
from catalogue.model.target.targets import Nomination, Probe, Trust
from catalogue.store.crawl import queue
from catalogue.store.crawl import seeds as stored_seeds
from catalogue.store.crawl import sources as stored_sources
from catalogue.store.crawl.intake import Intake
from catalogue.store.crawl.rules import LABELLING_KINDS, load_rules, out_of_step, relabel, replace_rules
from catalogue.store.crawl.seeds import keeping_internal_in_step, keeping_successors_in_step
from catalogue.store.db.database import Connection, Database, StoreError
from catalogue.store.read.filters import EVERYTHING, Filter, count, hosts_of, targets_of_providers, targets_under
from crawler.net.blocks import Blocks
from crawler.net.guard import Guard
from crawler.seeds.loader import Seeds, load_seeds
from scheduler.cadence import Cadence
from scheduler.context import Context
from scheduler.network import follow_rules
from scheduler.probes.verdicts import record
from scheduler.sources.due import seeded_sources

log = logging.getLogger(__name__)

_FOLDERS = re.compile(r"(?<!\S)/\S*/")
_QUOTED = re.compile(r"(?<!\w)'[^']*'")


class Effect(NamedTuple):
    """How many targets were newly blocked, and how many were freed."""

    blocked: int
    freed: int


def apply_blocks(connection: Connection, which: Filter, now: int) -> Effect:
    """Gives a verdict to each target that is now blocked, and makes due those that no longer are."""
    blocks = follow_rules(connection, Blocks())
    covered, freed = out_of_step(connection, blocks.of_target, which)
    jobs = queue.load_jobs(connection, covered)
    probes = [Probe(job, now, outcome) for job in jobs if (outcome := blocks.of_target(job.address))]
    record(connection, probes, Cadence())
    queue.make_targets_due(connection, freed, now)
    return Effect(len(covered), len(freed))


def block(connection: Connection, subject: str, note: str, now: int) -> Effect:
    hosts = hosts_of(connection, targets_of_providers([subject]))
    if hosts and not count(connection, targets_under(subject)):
        raise InputError(f"{subject} is a label, and a block takes a host. Its hosts include {', '.join(hosts)}.")
    replace_rules(connection, [Rule("block", subject, note, BY_COMMAND)], lambda rule: _is_commanded(rule, subject))
    return apply_blocks(connection, targets_under(host_of(subject)), now)


def unblock(connection: Connection, subject: str, now: int) -> Effect:
    """Only a block that `block` made. One from a seed file would come back with the next crawl."""
    if not replace_rules(connection, [], lambda rule: _is_commanded(rule, subject)):
        files = [rule.seed_file for rule in load_rules(connection, ["block"]) if rule.subject == subject]
        if files:
            raise InputError(f"{subject} is blocked by {files[0]}. Remove its [[block]] there, and crawl.")
        raise InputError(f"There is no block on {subject}. `tollmap block` lists the blocks, and any allow list.")
    return apply_blocks(connection, targets_under(host_of(subject)), now)


def _is_commanded(rule: Rule, subject: str) -> bool:
    return (rule.seed_file, rule.subject) == (BY_COMMAND, subject)


def load_or_report(place: Path, database: Database | None, now: int) -> Seeds:
    """A mistake is also noted in the catalogue, where the overview and the metrics show it until it is mended."""
    try:
        return load_seeds(place)
    except InputError as error:
        report = SourceReport(
            source=str(place.resolve()),
            kind="seeds",
            status="failed",
            reason="bad_seeds",
            message=_public(error, place),
        )
        if database:
            with suppress(StoreError):
                _note_mistake(database, report, now)
        raise


def _public(error: InputError, place: Path) -> str:
    """The first mistake, without its advice, folders or what the file says, which may be private."""
    first = re.split("[;\n]", str(error))[0].replace(f"{place}/", "").replace(f"{place.parent}/", "")
    return _QUOTED.sub("a value", _FOLDERS.sub("", first))


def _note_mistake(database: Database, report: SourceReport, now: int) -> None:
    with database.read() as connection:
        noted = stored_sources.load_sources(connection).get(report.source)
    if not (noted and noted.report and noted.report.message == report.message):
        state = stored_sources.StoredSource(report.model_copy(update={"read_at": moment(now)}), {}, now)
        with database.write() as connection:
            stored_sources.save_source(connection, state, now, is_seeded=True)


def apply_seeds(connection: Connection, context: Context, seeds: Seeds) -> list[SourceReport]:
    """Gives a report for each file that names resources."""
    now = context.clock()
    with keeping_internal_in_step(connection, now):
        return _apply(connection, context, seeds, now)


def _apply(connection: Connection, context: Context, seeds: Seeds, now: int) -> list[SourceReport]:
    guard = context.guard
    stated = [_upgraded_rule(guard, rule, seeds) for rule in seeds.rules]
    changed = replace_rules(connection, stated, seeds.replace)
    if "allow" in changed and not load_rules(connection, ["allow"]):
        log.warning("The last [[allow]] has gone from the seeds, so every provider may be listed again.")
    if not changed.isdisjoint(LABELLING_KINDS):
        relabel(connection, EVERYTHING)
    resources = {seed_file: upgraded(guard, named) for seed_file, named in seeds.resources.items()}
    with keeping_successors_in_step(connection, now):
        stored_seeds.unseed(connection, [seed for named in resources.values() for seed in named], seeds.supersede)
        reports = _nominate(connection, Intake(context.max_provider_targets), resources, now)
    stored_sources.mark_seeded_sources(connection, {source.name for source in seeded_sources(seeds, guard)})
    apply_blocks(connection, EVERYTHING, now)
    if guard.unsafe_allowed:
        queue.make_due_by_reason(connection, ProbeReason.UNSAFE_ADDRESS, now)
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


def upgraded(
    guard: Guard, nominations: list[Nomination], is_internal: Callable[[Address], bool] = lambda _: False
) -> list[Nomination]:
    """With the addresses that would really be dialled. An internal one is dialled as it is written."""

    def dialled(named: Nomination) -> Nomination:
        if named.labels.get("internal") or is_internal(named.address):
            return named
        address = guard.upgraded(named.address)
        return named if address is named.address else replace(named, address=address)

    return list(map(dialled, nominations))


def _upgraded_rule(guard: Guard, rule: Rule, seeds: Seeds) -> Rule:
    if rule.kind != "category" or f"{rule.subject}/" in seeds.internal.names:
        return rule
    return rule._replace(subject=guard.upgraded(parse_address(rule.subject)).origin)
