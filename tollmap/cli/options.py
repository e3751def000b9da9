"""The options of a single call, which are not settings, and the lengths of time that they take."""

from datetime import datetime
from typing import Annotated, Any

import typer

from catalogue.base.clock import ms_of
from catalogue.base.errors import InputError


def option(flag: str, help: str, metavar: str | None = None, *aliases: str, **more: Any) -> Any:
    """An option that its TOLLMAP_* variable can also give."""
    variable = "TOLLMAP_" + flag.partition("/")[0].lstrip("-").upper().replace("-", "_")
    return typer.Option(flag, *aliases, help=help, metavar=metavar, envvar=variable, show_envvar=False, **more)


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
    return ms_of(date)


AsJson = Annotated[bool, option("--json", "Print only JSON on stdout.")]
