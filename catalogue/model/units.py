"""Numbers as people read them."""

from catalogue.base.clock import DAY, HOUR, MINUTE, SECOND
from catalogue.model.payment.money import decimal_text, is_test_network, network_name, price_text, stablecoin

# Each unit, and the least time that is told in it.
_UNITS = (("day", DAY, 2 * DAY), ("hour", HOUR, 2 * HOUR), ("minute", MINUTE, 2 * MINUTE), ("second", SECOND, SECOND))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def time_span(ms: float) -> str:
    """Rounded down, as "36 hours" or "7 days"."""
    for name, size, least in _UNITS:
        if ms >= least or ms == size:
            return counted(int(ms // size), name)
    return f"{int(ms)} ms" if ms > 0 else "0 seconds"


def percent(share: float) -> str:
    """What is not all is never rounded up to 100%."""
    return f"{min(share, 0.999) if share < 1 else share:.1%}".replace(".0%", "%")


def whole_percent(chance: float) -> str:
    """Rounded down, so that what falls short of a threshold never reads as reaching it."""
    return f"{int(chance * 100 + 1e-9)}%"


def dollars(amount: int, decimals: int) -> str:
    whole, _, fraction = decimal_text(amount, decimals).partition(".")
    return f"${int(whole):,}" + (f".{fraction:0<2}" if fraction else "")


def money(network: str, asset: str, amount: int) -> str:
    """In dollars where the token is known to be worth one."""
    coin = stablecoin(network, asset)
    if coin is None:
        return price_text(network, asset, amount)
    where = f" in test coins on {network_name(network)}" if is_test_network(network) else ""
    return dollars(amount, coin.decimals) + where
