"""Options that several commands share. Each has a TOLLMAP_* variable."""

from datetime import UTC, datetime
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any

import typer

from catalogue.base.errors import InputError


def option(flag: str, help: str, metavar: str | None = None, *aliases: str, **more: Any) -> Any:
    variable = "TOLLMAP_" + flag.partition("/")[0].lstrip("-").upper().replace("-", "_")
    return typer.Option(flag, *aliases, help=help, metavar=metavar, envvar=variable, show_envvar=False, **more)


def _positive(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise typer.BadParameter("must be more than 0")
    return value


def duration_ms(text: str) -> int:
    """Such as 90s, 15m, 24h or 7d. A bare number is seconds."""
    units = {"ms": 1, "s": 1_000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000, "": 1_000}
    folded = text.strip().lower()
    number = folded.rstrip("mshdw")
    unit = units.get(folded[len(number) :])
    if unit is None or not number.isascii() or not number.replace(".", "", 1).strip().isdigit() or len(number) > 12:
        raise InputError(f"{text!r} is not a length of time; write it as 90s, 15m, 24h or 7d.")
    return round(float(number) * unit)


def moment_ms(text: str, now: int) -> int:
    """A length of time ago, or an ISO date, which is UTC unless it says otherwise."""
    try:
        date = datetime.fromisoformat(text.strip() if "-" in text else "")
    except ValueError:
        return max(0, now - duration_ms(text))
    return int(date.replace(tzinfo=date.tzinfo or UTC).timestamp() * 1000)


def networks(cidrs: list[str] | None) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(cidr.strip(), strict=False) for entry in cidrs or () for cidr in entry.split(",") if cidr]
    except ValueError as error:
        raise InputError(f"--unsafe-allow-network: {error}; write a range such as 127.0.0.0/8.") from None


Db = Annotated[str, option("--db", "The catalogue: a file path or a database URL.", "PATH|URL")]
SpendingDb = Annotated[
    str | None,
    option("--db", "The catalogue and its ledger. By default, tollmap.db and your own ledger.", "PATH|URL"),
]
Seeds = Annotated[Path | None, option("--seeds", "A seed file or folder, in place of the shipped seeds.", "PATH")]
AsJson = Annotated[bool, option("--json", "Print only JSON on stdout.")]
HostRate = Annotated[float, option("--host-rate", "Requests a second to one host.", "N", callback=_positive)]
Concurrency = Annotated[int, option("--concurrency", "Requests in flight, over all hosts.", "N", min=1)]
DailyBudget = Annotated[int, option("--daily-budget", "Probes a day to one provider.", "N", min=1)]
ProviderCap = Annotated[int, option("--max-provider-targets", "Targets kept for one provider.", "N", min=1)]
Timeout = Annotated[float, option("--timeout", "Seconds that a merchant has to answer.", "N", callback=_positive)]
UnsafeNetworks = Annotated[
    list[str] | None,
    option("--unsafe-allow-network", "Also dial this private range, over plain HTTP too. Repeatable.", "CIDR"),
]
Host = Annotated[str, option("--host", "The address to serve on.", "ADDRESS")]
Port = Annotated[int, option("--port", "The port to serve on; 0 takes a free one.", "N", min=0, max=65_535)]
Profile = Annotated[Path | None, option("--profile", "A policy and default constraints, as TOML or JSON.", "FILE")]
ModelFolder = Annotated[
    Path | None, option("--model-dir", "Read the ranking model from here, and download nothing.", "PATH")
]
Webhooks = Annotated[
    list[str] | None,
    option("--webhook", "POST change events here, signed with TOLLMAP_WEBHOOK_SECRET. Repeatable.", "URL"),
]
PublicSubmissions = Annotated[bool, option("--public-submissions", "Take submissions from other machines too.")]
