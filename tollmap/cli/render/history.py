"""Health and history for a terminal."""

import json
from collections.abc import Iterator

from rich.console import RenderableType, group
from rich.text import Text

from catalogue.history.dossier import WINDOWS, Dossier
from catalogue.history.events import Event, EventKind
from catalogue.history.texts import text_differences
from catalogue.model.units import percent, time_span
from tollmap.cli.render.terminal import inert, table, when
from tollmap.cli.render.verdicts import verdict_card

_RUNS = {"kept": ("{}", "dim"), "removed": ("[-{}-]", "red"), "added": ("[+{}+]", "green")}


def _percent(share: float | None) -> str:
    return "-" if share is None else percent(share)


def _ms(latency: int | None) -> str:
    return "-" if latency is None else f"{latency} ms"


@group()
def dossier_view(dossier: Dossier) -> Iterator[RenderableType]:
    yield verdict_card(dossier)
    category = f" Category: {dossier.category}." if dossier.category else ""
    yield f"Topic: {dossier.topic or 'none'}.{category} Side effects: {dossier.side_effects}."
    yield ""
    health = table("Health", "Samples", "Success", "p50", "p95", *(f"Up {name}" for name in WINDOWS), "Last success")
    for name, kind in (("probe", dossier.health.probe), ("paid", dossier.health.paid)):
        figures = str(kind.samples), _percent(kind.success_rate), _ms(kind.p50_ms), _ms(kind.p95_ms)
        health.add_row(name, *figures, *map(_percent, dossier.uptime[name].values()), when(kind.last_success_at))
    yield health
    if dossier.watched_ms is not None:
        yield Text(f"These rest on {time_span(dossier.watched_ms)} of watching.", style="dim")
    yield Text("\nSchema" if dossier.schema_versions else "\nNo schema has been declared.", style="bold")
    for version in dossier.schema_versions:
        verdict = "breaking" if version.breaking else "compatible" if version.changes else "first seen"
        yield f"v{version.version}  {when(version.since)}  {verdict}"
        yield from (Text(f"    {change.text}", style="red" if change.breaking else "dim") for change in version.changes)
    if dossier.schema_source:
        yield Text(f"What its 402 leaves blank is filled from: {dossier.schema_source}", style="dim")
    for side, example in (("Input", dossier.input_example), ("Output", dossier.output_example)):
        if example is not None:
            yield Text(f"\n{side} example", style="bold")
            yield inert(json.dumps(example, ensure_ascii=False))
    if dossier.events:
        yield ""
        yield event_table(dossier.events, with_urls=False)


def event_table(events: list[Event], *, with_urls: bool) -> RenderableType:
    rows = table("When", "Change", "What")
    for event in events:
        label = str(event.kind)
        if event.kind is EventKind.PAYEE:
            label = "PAYEE CHANGED"
        elif event.alert:
            label += " (!)"
        what = Text(event.summary)
        for name, runs in text_differences(event).items():
            what.append(f"\n{name}:")
            for run in runs:
                marked, style = _RUNS[run.fate]
                what.append(f" {marked.format(run.words)}", style=style)
        if with_urls:
            what.append(f"\n{event.method} {event.url}", style="dim")
        rows.add_row(when(event.at), Text(label, style="bold red" if event.alert else ""), what)
    return rows
