"""Lengths of time as people type them."""

from catalogue.base.errors import InputError


def duration_ms(text: str) -> int:
    """Such as 90s, 15m, 24h or 7d. A bare number is seconds."""
    units = {"ms": 1, "s": 1_000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000, "": 1_000}
    folded = text.strip().lower()
    number = folded.rstrip("mshdw")
    unit = units.get(folded[len(number) :])
    if unit is None or not number.isascii() or not number.replace(".", "", 1).strip().isdigit() or len(number) > 12:
        raise InputError(f"{text!r} is not a length of time; write it as 90s, 15m, 24h or 7d.")
    return round(float(number) * unit)
