"""Making blocks hold: in the store at once, and in every pass that is running."""

from typing import NamedTuple

from catalogue.base.errors import InputError
from catalogue.model.target.rules import BY_COMMAND, Rule, host_of
from catalogue.store.crawl import queue
from catalogue.store.crawl.outcomes import Result, record
from catalogue.store.crawl.rules import load_rules, out_of_step, replace_rules, rules_version
from catalogue.store.db.database import Connection
from catalogue.store.read.filters import Condition, count, hosts_of, targets_of_providers, targets_under
from crawler.net.blocks import KINDS, Blocks
from crawler.probe.http import PROBER_VERSION
from scheduler.cadence import Cadence


class Effect(NamedTuple):
    """How many targets were newly blocked, and how many were freed."""

    blocked: int
    freed: int


def follow_rules(connection: Connection, blocks: Blocks) -> Blocks:
    """Brings the blocks up to date with the store."""
    if (version := rules_version(connection)) != blocks.version:
        blocks.replace(load_rules(connection, [*KINDS, "internal"]), version)
    return blocks


def apply_blocks(connection: Connection, which: Condition, now: int) -> Effect:
    """Gives a verdict to each target that is now blocked, and makes due those that no longer are."""
    blocks = follow_rules(connection, Blocks())
    covered, freed = out_of_step(connection, blocks.of_target, which)
    outcomes = {target_id: blocks.of_target(address) for target_id, address in covered.items()}
    results = [Result(target_id, now, outcome) for target_id, outcome in outcomes.items() if outcome]
    record(connection, results, Cadence(), PROBER_VERSION)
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
