"""Turning nominations into targets, so that a resource listed many times is one target."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from sqlalchemy import Connection, func, select

from catalogue.base import limits
from catalogue.base.clock import HOUR
from catalogue.base.jsontext import Json
from catalogue.model.address import tool_id, url_key
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.rules import InternalSources, Labeller
from catalogue.model.target.targets import Hints, Labels, Nomination, Trust
from catalogue.store.crawl.rules import (
    LABEL_COLUMNS,
    label_columns,
    load_internal_sources,
    load_labeller,
    rules_version,
)
from catalogue.store.db.statements import chunks, insert_all, next_revision, update_all
from catalogue.store.db.tables import targets

# Workers share out targets by shard, and all of one domain's are in the same one.
SHARDS = 64

_REVISED = (
    *("method", "method_known", "tool_id", "source", "trust", "hints", "due_at", "worked", "digest"),
    *("claims", "seed_labels", *LABEL_COLUMNS),
)
_SOURCES_HEARD = 8
_LENT = ("sample", "built_sample", "body_type", "files")
_READ = ("id", "url_key", "mcp_tool", "state", "reason", "observed_at", "probed_at", *_REVISED)


def shard_of(domain: str) -> int:
    return zlib.crc32(domain.encode()) % SHARDS


def shard_lock_name(shard: int) -> str:
    return f"shard-{shard}"


@dataclass
class Intake:
    """Nominates for one source at a time."""

    max_provider_targets: int = limits.PROVIDER_TARGETS
    _labeller: Labeller = field(default_factory=Labeller)
    _internal: InternalSources = field(default_factory=InternalSources)
    _rules_version: int | None = None

    def nominate(
        self, connection: Connection, nominations: Sequence[Nomination], source: str, trust: Trust, now: int
    ) -> Counter[str]:
        """Counts each nomination as `new`, `known` or `over_cap`."""
        counts: Counter[str] = Counter()
        held: dict[str, int] = {}  # for this call alone, since its transaction may be rolled back
        if (version := rules_version(connection)) != self._rules_version:
            self._labeller, self._rules_version = load_labeller(connection), version
            self._internal = load_internal_sources(connection)
        nominations = [self._vouched(nomination, source) for nomination in nominations]
        for batch in chunks(nominations):
            keys = [url_key(nomination.address.url) for nomination in batch]
            by_url: dict[str, list[Json]] = defaultdict(list)
            for found in connection.execute(select(*targets.c[_READ]).where(targets.c.url_key.in_(keys))).mappings():
                by_url[found["url_key"]].append(dict(found))
            fresh: list[Json] = []
            revised: dict[int, Json] = {}
            for key, nomination in zip(keys, batch, strict=True):
                if row := _same_target(by_url[key], nomination, source):
                    counts["known"] += 0 if nomination.only_lends else 1
                    if _revise(row, nomination, source, trust, now):
                        self._label(row, nomination)
                        if "id" in row:
                            revised[row["id"]] = row
                elif nomination.only_lends:
                    continue
                elif self._has_room(connection, held, nomination.address.domain, trust):
                    counts["new"] += 1
                    fresh.append(_new_row(key, nomination, source, trust, now))
                    self._label(fresh[-1], nomination)
                    by_url[key].append(fresh[-1])
                else:
                    counts["over_cap"] += 1
            if revised:
                revision = next_revision(connection)
                changes = [{name: row[name] for name in _REVISED} | {"row_id": row["id"]} for row in revised.values()]
                update_all(connection, targets, [change | {"revision": revision} for change in changes])
            insert_all(connection, targets, fresh)
        return counts

    def add_if_new(self, connection: Connection, nomination: Nomination, source: str, now: int) -> bool:
        """Changes nothing about a target that is known. False if its provider has no room for a new one."""
        known = select(targets.c.id).filter_by(url_key=url_key(nomination.address.url))
        if connection.scalar(known.filter_by(method=nomination.method) if nomination.method else known):
            return True
        return not self.nominate(connection, [nomination], source, Trust.UNCLAIMED, now)["over_cap"]

    def _vouched(self, nomination: Nomination, source: str) -> Nomination:
        """A redirect's source is the URL that was asked, which may equal an internal origin's. It has made a hop."""
        is_internal = not nomination.hops and self._internal.vouch_for(source, nomination.address)
        return replace(nomination, labels=Labels(internal=True)) if is_internal else nomination

    def _label(self, row: Json, nomination: Nomination) -> None:
        row.update(label_columns(self._labeller, nomination.address, row["method"], row["seed_labels"]))

    def _has_room(self, connection: Connection, held: dict[str, int], domain: str, trust: Trust) -> bool:
        if domain not in held:
            held[domain] = connection.scalar(select(func.count()).where(targets.c.provider == domain)) or 0
        if held[domain] >= self.max_provider_targets and trust is not Trust.SEED:
            return False
        held[domain] += 1
        return True


def _same_target(rows: list[Json], nomination: Nomination, source: str) -> Json | None:
    """A nomination with no method is whatever is at its URL. One with a method also takes over a guess."""
    rows = [row for row in rows if row["mcp_tool"] == nomination.mcp_tool]
    if nomination.method is None and nomination.labels.get("internal"):
        # It must not give its permission to a method that a stranger chose.
        rows = [row for row in rows if row["method"] == "GET" or row["source"] == source or _is_internal(row)]
    if nomination.method is None:
        return min(rows, key=lambda row: row["method"], default=None)
    exact = next((row for row in rows if row["method"] == nomination.method), None)
    return exact or next((row for row in rows if not row["method_known"]), None)


def _revise(row: Json, nomination: Nomination, source: str, trust: Trust, now: int) -> bool:
    if _is_internal(row) and trust is not Trust.SEED and not nomination.labels.get("internal"):
        return False
    before = dict(row)
    if nomination.method and not row["method_known"] and not nomination.only_lends:
        row.update(method=nomination.method, method_known=True)
    if not nomination.only_lends and _takes_over(row, nomination, source, trust):
        hints = nomination.hints if trust is Trust.SEED else nomination.hints | _kept_loan(row, source)
        row.update(source=source, trust=int(trust), hints=hints, seed_labels=nomination.labels)
        row["tool_id"] = _tool_id(row["method"], nomination)
    else:
        if row["trust"] != Trust.SEED and not nomination.hops:
            row["hints"] = _with_loan(row["hints"], nomination.hints, source)
        if row["method"] != before["method"] and "id" not in row["seed_labels"]:
            row["tool_id"] = _tool_id(row["method"], nomination)
    if nomination.claim:
        _hear_claim(row, nomination.claim, source, now)
    if row == before:
        return False
    if trust is Trust.SEED and row["hints"] != before["hints"]:
        row.update(worked=None, digest="")
    asks_differently = any(row[name] != before[name] for name in ("method", "hints", "trust"))
    asks_differently |= _is_internal(row) != _is_internal(before)
    never_again = row["reason"] == ProbeReason.RAN and row["method"] == before["method"]
    if asks_differently and not never_again and row["state"] != State.RETIRED:
        row["due_at"] = min(row["due_at"] or now, now)
    return True


def _hear_claim(row: Json, claim: str, source: str, now: int) -> None:
    """A source that says something new of a listed route has it probed. One that stays wrong does so only once."""
    claims, key = row["claims"] or {}, _short_key(source)
    if claims.get(key) == claim or (key not in claims and len(claims) >= _SOURCES_HEARD):
        return
    row["claims"] = claims | {key: claim}
    if row["state"] == State.ADMITTED and row["due_at"] is not None:
        soonest = now if key in claims else max(now, row["probed_at"] + HOUR)
        row["due_at"] = min(row["due_at"], soonest)


def _short_key(source: str) -> str:
    return url_key(source)[:8]


def _kept_loan(row: Json, source: str) -> Hints:
    """What outlives a change of a target's hints. A listing that is taken over from becomes a lender."""
    loan = cast(Hints, {key: row["hints"][key] for key in ("lent", "lender") if key in row["hints"]})
    is_displaced = row["trust"] == Trust.LISTING and row["source"] != source
    return _with_loan(loan, row["hints"], row["source"]) if is_displaced else loan


def _with_loan(hints: Hints, from_lender: Hints, source: str) -> Hints:
    """The first source with an example to lend keeps its say."""
    lent = cast(Hints, {key: value for key, value in from_lender.items() if key in _LENT})
    lender = url_key(source)
    has_example = "sample" in lent or "built_sample" in lent
    return hints | Hints(lent=lent, lender=lender) if has_example and hints.get("lender", lender) == lender else hints


def _takes_over(row: Json, nomination: Nomination, source: str, trust: Trust) -> bool:
    """Among equals the first keeps its say, so that two which disagree do not overwrite each other on every pass."""
    if nomination.labels.get("internal") and not _is_internal(row) and row["trust"] != Trust.SEED:
        return True
    if trust != row["trust"]:
        return bool(trust > row["trust"])
    newly_opts_out = nomination.hints.get("opted_out", False) and not row["hints"].get("opted_out")
    example_is_dead = row["reason"] in (ProbeReason.NOT_FOUND, ProbeReason.NEEDS_PATH) and nomination.hops > 0
    return trust is Trust.SEED or source == row["source"] or newly_opts_out or example_is_dead


def _is_internal(row: Json) -> bool:
    return bool(row["seed_labels"].get("internal"))


def _tool_id(method: str, nomination: Nomination) -> str:
    return nomination.labels.get("id") or tool_id(method, nomination.address, nomination.mcp_tool)


def _new_row(key: str, nomination: Nomination, source: str, trust: Trust, now: int) -> dict[str, Any]:
    address, method = nomination.address, nomination.method or "GET"
    return {
        "url_key": key,
        "method": method,
        "method_known": nomination.method is not None,
        "url": address.url,
        "mcp_tool": nomination.mcp_tool,
        "origin": address.origin,
        "host": address.host,
        "provider": address.domain,
        "shard": shard_of(address.domain),
        "tool_id": _tool_id(method, nomination),
        "first_seen": now,
        "source": source,
        "trust": int(trust),
        "hops": nomination.hops,
        "hints": nomination.hints,
        "seed_labels": nomination.labels,
        "state": State.PENDING.value,
        "reason": ProbeReason.QUEUED.value,
        "detail": {},
        "warnings": [],
        "worked": None,
        "digest": "",
        "misses": 0,
        "failures": 0,
        "due_at": now,
        "wanted": 0,
        "claims": {_short_key(source): nomination.claim} if nomination.claim else None,
        "recent_probe": b"",
        "recent_paid": b"",
        "revision": 0,
    }
