"""The audit command, which makes test purchases."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

from catalogue.base.durations import duration_ms
from catalogue.base.errors import TollmapError
from tollmap import wiring
from tollmap.cli.flags import BUYING, LEDGER, WALLET, AsJson, option, takes, takes_constraints

if TYPE_CHECKING:
    from buyer.audit import AuditReport
    from tollmap.settings.fields import Settings


@takes(*LEDGER, *WALLET, *BUYING, "session")
@takes_constraints
def audit(
    settings: "Settings",
    constraints: dict[str, Any],
    limit: Annotated[int, option("--limit", "How many capabilities to try.", "N", min=1)] = 20,
    every: Annotated[str, option("--every", "Do not buy again what was audited more recently.", "TIME")] = "7d",
    dry_run: Annotated[bool, option("--dry-run", "Show what would be bought and its cost, and buy nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Buy capabilities once each, within a profile's budget, and record whether they deliver.

    Exits 1 only if the audit itself could not go on.
    """
    from buyer.audit import Audit
    from catalogue.intent.intent import parse_constraints
    from tollmap.databases import open_ledger

    wanted, every_ms = parse_constraints(constraints), duration_ms(every)
    catalogue = wiring.catalogue(settings)
    purchaser = wiring.wallet(settings).purchaser(catalogue, open_ledger(settings.db), wiring.profile(settings))
    planned = Audit(purchaser, catalogue, wanted, limit, every_ms)
    report = planned.preview() if dry_run else planned.run()
    if as_json:
        print(json.dumps(report.model_dump(mode="json"), indent=2 if sys.stdout.isatty() else None))
    else:
        _print_report(report)
    if report.stopped:
        raise TollmapError(report.stopped)


def _print_report(report: "AuditReport") -> None:
    from tollmap.cli.render.terminal import console, inert, shortened, table

    rows = table("Tool", "Price", "Outcome", "Why")
    for finding in report.audited:
        rows.add_row(finding.tool_id, finding.price, finding.outcome, inert(shortened(finding.message or "")))
    if report.audited:
        console.print(rows)
    if report.dry_run:
        print(f"{len(report.audited)} would be bought, for at most {report.cost} atomic units.")
    else:
        print(f"{len(report.audited)} audited, for {report.spent} atomic units, with {report.held} still held.")
    if report.skipped:
        print("Left out: " + ", ".join(f"{count:,} {reason}" for reason, count in report.skipped.items()) + ".")
