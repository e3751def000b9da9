"""The catalogue as CSV: a row for each target, with flat columns."""

import csv
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any, TextIO

from catalogue.gates.gates import by_preference
from catalogue.model.payment.money import decimal_text, network_name, stablecoin
from catalogue.model.payment.terms import Option
from catalogue.model.target.verdicts import LabelledVerdict

COLUMNS = (
    *("url", "method", "mcp_tool", "state", "reason", "provider", "name", "description"),
    *("price_usd", "price", "network", "scheme", "pay_to", "category", "side_effects", "first_party"),
    *("probes", "probe_success_rate", "p95_ms", "paid_calls", "paid_calls_delivered"),
    *("first_seen", "last_verified", "warnings", "tool_id"),
)
# Without this mark, Excel reads the file in the machine's own code page.
_BYTE_ORDER_MARK = "\ufeff"
# Where a spreadsheet would begin a formula: at a cell's start, or after what its locale may take for a separator.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_csv(targets: Iterable[LabelledVerdict], file: TextIO) -> None:
    file.write(_BYTE_ORDER_MARK)
    writer = csv.DictWriter(file, COLUMNS)
    writer.writeheader()
    for target in targets:
        writer.writerow({name: _cell(value) for name, value in _row(target).items()})


def _row(target: LabelledVerdict) -> dict[str, Any]:
    verdict, labels, health = target
    row = verdict.model_dump(include=set(COLUMNS), by_alias=False) | _price(verdict.accepts)
    return row | {
        "category": labels.get("category"),
        "side_effects": target.side_effects,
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
