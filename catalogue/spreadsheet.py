"""The catalogue as CSV: every target with flat columns, or a sheet of suggested labels."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, TextIO

from catalogue.gates.gates import by_preference
from catalogue.model.payment.money import decimal_text, network_name, stablecoin
from catalogue.model.payment.terms import Option
from catalogue.model.target.verdicts import LabelledVerdict
from catalogue.model.topics import Topic

TopicsByTool = Mapping[str, Topic | None]

COLUMNS = (
    *("url", "method", "mcp_tool", "state", "reason", "provider", "name", "description"),
    *("price_usd", "price", "network", "scheme", "pay_to", "category", "side_effects", "first_party"),
    *("probes", "probe_success_rate", "p95_ms", "paid_calls", "paid_calls_delivered"),
    *("first_seen", "last_verified", "warnings", "tool_id", "topic"),
)
# The loader reads the last two as labels. It ignores `about` and `site`, which are for the reviewer.
LABEL_COLUMNS = ("site", "about", "method", "url", "tool_id", "category", "side_effects")
# Without this mark, Excel reads the file in the machine's own code page.
_BYTE_ORDER_MARK = "\ufeff"
# Where a spreadsheet would begin a formula: at a cell's start, or after what its locale may take for a separator.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_csv(targets: Iterable[LabelledVerdict], topics: TopicsByTool, file: TextIO) -> None:
    _write((_row(target) | {"topic": topics.get(target.verdict.tool_id)} for target in targets), COLUMNS, file)


def suggested_labels(targets: Iterable[LabelledVerdict], topics: TopicsByTool) -> list[dict[str, Any]]:
    """By category and site. A label that the operator has given stays as it is.

    A GET that only reads gets no side effects, since that label would hide a later text that says it acts.

    A label cannot tell the MCP tools of one URL apart, so they share a row, which is blank where they differ.
    """
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    for verdict, labels, _, side_effects in targets:
        row = verdict.model_dump(include={"method", "url", "tool_id"}, by_alias=False) | {
            "site": verdict.provider,
            "about": verdict.description or verdict.name,
            "category": labels.get("category") or topics.get(verdict.tool_id),
            "side_effects": labels.get("side_effects") or (None if side_effects == "read" else side_effects),
        }
        earlier = rows.get((verdict.method, verdict.url), row)
        rows[verdict.method, verdict.url] = {
            name: value if earlier[name] == value else None for name, value in row.items()
        }
    return sorted(rows.values(), key=lambda row: (row["category"] or "", row["site"] or ""))


def write_labels(rows: Iterable[dict[str, Any]], file: TextIO) -> None:
    _write(rows, LABEL_COLUMNS, file)


def _write(rows: Iterable[dict[str, Any]], columns: Sequence[str], file: TextIO) -> None:
    file.write(_BYTE_ORDER_MARK)
    writer = csv.DictWriter(file, columns)
    writer.writeheader()
    for row in rows:
        writer.writerow({name: _cell(value) for name, value in row.items()})


def _row(target: LabelledVerdict) -> dict[str, Any]:
    verdict, labels, health, side_effects = target
    row = verdict.model_dump(include=set(COLUMNS), by_alias=False) | _price(verdict.accepts)
    return row | {
        "category": labels.get("category"),
        "side_effects": side_effects,
        "first_party": labels.get("first_party"),
        "probes": health.probe.samples,
        "probe_success_rate": health.probe.success_rate and round(health.probe.success_rate, 3),
        "p95_ms": health.probe.p95_ms,
        "paid_calls": health.paid.samples,
        "paid_calls_delivered": health.paid.passed,
        "last_verified": verdict.observed_at,
        "warnings": " ".join(dict.fromkeys(warning.code for warning in verdict.warnings)),
    }


def _price(accepts: list[Any]) -> dict[str, Any]:
    """Of the option that a plan with no limits would choose. A test network's coins are worth no dollars."""
    if not accepts:
        return {}
    options = list(map(Option.of, accepts))
    place = by_preference(options)[0]
    option = options[place]
    is_test, _, _ = option.preference
    coin = stablecoin(option.network, option.asset)
    return {
        "price_usd": decimal_text(option.amount, coin.decimals) if coin and not is_test else None,
        "price": option.price,
        "network": network_name(option.network),
        "scheme": option.scheme,
        "pay_to": accepts[place]["payTo"],
    }


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return str(value).lower()
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
