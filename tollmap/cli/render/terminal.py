"""Reports, verdicts and plans for a terminal. Nothing is read as Rich markup, so a merchant's text stays text."""

import json
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from rich.console import Console, RenderableType, group
from rich.table import Column, Table
from rich.text import Text

from catalogue.model.plan import Candidate, Plan
from catalogue.model.target.reasons import State
from catalogue.model.target.reports import CrawlReport


class _Console(Console):
    def print(self, *objects: Any, **options: Any) -> None:
        with self.capture() as drawn:
            super().print(*objects, **options)
        print("\n".join(line.rstrip() for line in drawn.get().splitlines()), flush=True)


# In a pipe or a log nothing is wrapped, so that URLs and ids can be copied and searched for.
console = _Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 4_000)

_STYLES = {State.ADMITTED: "green", State.REJECTED: "red", State.UNREACHABLE: "red", State.UNTESTED: "yellow"}


def print_json(model: BaseModel) -> None:
    print(json.dumps(model.model_dump(mode="json"), indent=2))


def show(model: BaseModel, view: RenderableType, as_json: bool) -> None:
    if as_json:
        print_json(model)
    else:
        console.print(view)


def table(*headers: str, right: tuple[str, ...] = ()) -> Table:
    columns = (Column(name, overflow="fold", justify="right" if name in right else "left") for name in headers)
    return Table(*columns, box=None, pad_edge=False, header_style="bold", show_header=any(headers))


def when(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S} UTC" if time else "never"


def shortened(text: str, length: int = 140) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def inert(text: str) -> str:
    """With nothing that a terminal would act on."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def state_text(state: str) -> Text:
    return Text(state, style=_STYLES.get(State(state), "dim"))


@group()
def crawl_report(report: CrawlReport) -> Iterator[RenderableType]:
    for source in report.sources:
        yield Text(source.summary, style="" if source.status == "complete" else "red")
    if report.outcomes or report.catalogue:
        yield f"\nProbed {report.probed:,} in {report.seconds:g} s."
    counts = table("State", "Reason", "This pass", "In all", right=("This pass", "In all"))
    for state, reasons in report.catalogue.items():
        for reason, count in reasons.items():
            counts.add_row(state_text(state), reason, f"{min(report.outcomes.get(reason, 0), count):,}", f"{count:,}")
    if report.catalogue:
        yield counts
    if report.left_for_later:
        yield f"{report.left_for_later:,} left for the next pass; the oldest is {report.backlog.age_seconds:,} s late."
    if report.over_budget:
        yield f"{report.over_budget:,} wait for tomorrow: their providers have had the day's budget (--daily-budget)."
    yield from (Text(notice, style="yellow") for notice in report.notices)


@group()
def plan_view(plan: Plan) -> Iterator[RenderableType]:
    if plan.selected:
        yield Text.assemble(("Selected ", "bold green"), (plan.selected.tool_id, "bold"), "\n")
        yield match_table(plan.candidates)
    else:
        yield Text(f"Nothing selected. {plan.why_none}", style="bold yellow")
    if plan.possible:
        yield Text.assemble(("\nPossible matches", "bold"), ", to be bought only by tool id\n")
        yield match_table(plan.possible, with_ids=True)
    if (
        plan.selected
        and plan.selected.health.unpaid_only
        and plan.constraints.keys() & {"maxLatencyMs", "minSuccessRate"}
    ):
        yield Text(f"Its health rests on {plan.selected.health.probe.samples} unpaid probes alone.", style="yellow")
    yield from (Text(notice, style="yellow") for notice in plan.notices)
    if plan.rejected:
        yield Text("\nNear misses", style="bold")
    for miss in plan.rejected:
        yield Text.assemble(
            f"  {miss.url}", *((f"\n    {reason.message} ({reason.code})", "dim") for reason in miss.reasons)
        )
    stopped = ", ".join(f"{count:,} {code}" for code, count in plan.rejected_counts.items())
    yield Text(
        f"\n{plan.eligible:,} of {plan.considered:,} eligible{f'; stopped: {stopped}' if stopped else ''}.", style="dim"
    )


def match_table(matches: list[Candidate], with_ids: bool = False) -> RenderableType:
    rows = table("#", "Confidence", "Price", "API")
    for number, match in enumerate(matches, 1):
        confidence = "unknown" if match.confidence is None else f"{match.confidence:.0%}"
        if match.judged_by == "llm":
            confidence += "\nLLM: no" if with_ids else "\nLLM: yes"
        about = Text.assemble(f"{match.tool_id}\n" if with_ids else "", _about(match))
        rows.add_row(str(number), confidence, match.route.price, about)
    return rows


def _about(candidate: Candidate) -> Text:
    tool = f" (tool {candidate.mcp_tool})" if candidate.mcp_tool else ""
    said = f"{shortened(candidate.description, 100)}\nInputs: {candidate.inputs}"
    cautions = [(f"\nCaution: {caution.message}", "yellow") for caution in candidate.cautions]
    cautions += [(f"\nNeeds: {needed['type']}", "yellow") for needed in candidate.route.preconditions]
    if (paid := candidate.health.paid).samples:
        said += f"\n{paid.passed} of {paid.samples} paid calls delivered"
    return Text.assemble(f"{candidate.method} {candidate.url}{tool}\n{said}\n", (candidate.why, "dim"), *cautions)
