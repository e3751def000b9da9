"""Verdicts, checks and placings for a terminal."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType, group
from rich.text import Text

from catalogue.model.payment.terms import Option
from catalogue.model.target.reasons import State, checklist
from catalogue.model.target.verdicts import Verdict
from catalogue.model.units import counted
from tollmap.cli.render.terminal import inert, match_table, shortened, state_text, table, when

if TYPE_CHECKING:
    from catalogue.resolve.placing import Placing
    from crawler.check.origin import OriginCheck


def verdict_card(verdict: Verdict, *, with_checklist: bool = False, prospect: str | None = None) -> RenderableType:
    tool = f" (tool {verdict.mcp_tool})" if verdict.mcp_tool else ""
    title = Text.assemble(
        (f"{verdict.method} {verdict.url}{tool}\n", "bold"), state_text(verdict.state), f": {verdict.reason}"
    )
    rows = table("", "")
    for label, value in _verdict_rows(verdict, prospect):
        if value:
            rows.add_row(Text(label, style="yellow" if label == "Warning" else "dim"), value)
    marks = {"passed": ("  ok    ", "green"), "failed": ("  FAILS ", "bold red"), "not reached": ("  -     ", "dim")}
    steps = [Text.assemble(marks[mark], step) for step, mark in checklist(verdict.reason) if with_checklist]
    return Group(title, *steps, rows)


def _verdict_rows(verdict: Verdict, prospect: str | None) -> Iterator[tuple[str, str | None]]:
    for step in verdict.steps:
        sent = "" if step.body is None else f" with {shortened(_json(step.body), 80)}"
        yield "Sent", f"{step.method} {step.url}{sent}"
        yield "Got", step.error or f"{step.status} {step.excerpt or ''}".strip()
    yield "Why", verdict.message
    yield "Field", verdict.field
    yield "Fix", verdict.fix
    if verdict.state is State.ADMITTED:
        yield "Tool", verdict.tool_id
        yield "Says", verdict.description
        for option in verdict.accepts:
            yield "Price", f"{Option.of(option).price} ({option['scheme']}) to {option['payTo']}"
        yield "Quoted for", shortened(_json(verdict.quoted_for)) if verdict.quoted_for else None
        yield "Per request", ", ".join(verdict.per_request)
    for warning in verdict.warnings:
        yield "Warning", f"{warning.code}: {warning.message}. {warning.fix}"
    if verdict.source:
        yield "Source", verdict.source
        yield "Last probe" if verdict.steps else "Last looked at", when(verdict.probed_at)
        yield "Next probe", prospect or when(verdict.next_probe_at)


def verdict_table(verdicts: list[Verdict]) -> RenderableType:
    rows = table("State", "Reason", "Target")
    for verdict in verdicts:
        rows.add_row(
            state_text(verdict.state), verdict.reason, f"{verdict.method} {verdict.url} {verdict.mcp_tool or ''}"
        )
    return Group(rows, "\nFor one target's details and fix: tollmap why URL")


@group()
def origin_view(site: "OriginCheck", *, strict: bool) -> Iterator[RenderableType]:
    rows = table("Result", "Route, and what to fix")
    for verdict in site.verdicts:
        is_listed = verdict.state is State.ADMITTED
        about = Text(f"{verdict.method} {verdict.url} {verdict.mcp_tool or ''}")
        if verdict.source:
            about.append(f"(in place of {verdict.source})", style="dim")
        if not is_listed:
            about.append(f"\n  {': '.join(filter(None, (verdict.reason, verdict.message)))}. {verdict.fix}")
        for warning in verdict.warnings:
            about.append(f"\n  {warning.code}: {warning.message}. {warning.fix}", style="yellow")
        result = Text("warning", style="yellow") if verdict.warnings else Text("ok", style="green")
        rows.add_row(result if is_listed else Text("NOT LISTED", style="bold red"), about)
    if site.verdicts:
        yield rows
        yield ""
    yield from (Text(f"{site.origin}: {problem}", style="red") for problem in site.problems)
    if site.verdicts:
        listed = [verdict for verdict in site.verdicts if verdict.state is State.ADMITTED]
        said = f"{len(listed):,} of {counted(len(site.verdicts), 'route')} would be listed"
        warned = sum(bool(verdict.warnings) for verdict in listed)
        yield (
            f"{said}, {warned:,} with warnings{', which --strict refuses' if strict else ''}." if warned else f"{said}."
        )


@group()
def placing_view(verdict: Verdict, placing: "Placing") -> Iterator[RenderableType]:
    yield Text(f"{verdict.method} {verdict.url} {verdict.mcp_tool or ''}", style="bold")
    yield Text(placing.message, style="green" if placing.outcome == "selected" else "yellow")
    yield from (f"  - {advice}" for advice in placing.advice)
    for warning in verdict.warnings:
        yield Text(f"{warning.code}: {warning.message}. {warning.fix}", style="dim")
    if placing.ahead:
        yield Text("\nAhead of it", style="bold")
        yield match_table(placing.ahead)
    yield ""


def _json(value: object) -> str:
    return inert(json.dumps(value, ensure_ascii=False))
