"""Mandates in plain words, for the owner who approves them. The service's own words are quoted."""

import json
from fractions import Fraction

from buyer.mandates.mandate import DAY_SECONDS, Mandate
from buyer.mandates.wire import Permission, Predicate
from catalogue.base.clock import SECOND, moment
from catalogue.model.payment.money import decimal_text, network_name, stablecoin


def in_words(mandate: Mandate) -> list[str]:
    terms, period = mandate.terms, mandate.terms.period
    lines = [
        f"{quoted(terms.label)}: a {mandate.kind} for {mandate.service}, key {terms.key}",
        f"Paid from {mandate.wallet} on {network_name(mandate.network)}, in the token {mandate.token}",
        f"At most {tokens(mandate, mandate.total_okrw)} in all, and {tokens(mandate, mandate.per_okrw)} a run",
        f"At most {mandate.calls:,} run(s), from {day(mandate.valid_after)} until {day(mandate.valid_until)}",
    ]
    if period:
        days, rest = divmod(period.seconds, DAY_SECONDS)
        span = f"{period.seconds:,} seconds" if rest else f"{days:,} day(s)"
        if period.max_runs is not None:
            lines.append(f"At most {period.max_runs:,} run(s) in each {span}")
        if period.max_spend_okrw is not None:
            lines.append(f"At most {tokens(mandate, period.max_spend_okrw)} in each {span}")
    later = "MAY CHARGE LATER, with nobody present" if terms.merchant_charges else "may not charge later"
    calls = [_permission(mandate, permission) for permission in terms.permissions]
    return [*lines, f"The service {later}", *calls, "The wallet also pays the gas"]


def usage_in_words(mandate: Mandate) -> str:
    spent = amount_in_words(mandate, mandate.used.spent)
    return f"{spent} of {tokens(mandate, mandate.total_okrw)}, in {mandate.used.runs:,} of {mandate.calls:,} run(s)"


def change_in_words(old: Mandate, new: Mandate) -> list[str]:
    changes = {
        "Total": (tokens(old, old.total_okrw), tokens(new, new.total_okrw)),
        "One run": (tokens(old, old.per_okrw), tokens(new, new.per_okrw)),
        "Runs": (f"{old.calls:,}", f"{new.calls:,}"),
        "End": (day(old.valid_until), day(new.valid_until)),
    }
    return [
        f"Raise the limits of {quoted(old.terms.label)} for {old.service}. Used so far: {usage_in_words(old)}",
        *(f"{name}: from {was} to {now}" for name, (was, now) in changes.items() if was != now),
    ]


def amount_in_words(mandate: Mandate, atomic: int) -> str:
    whole, point, fraction = decimal_text(atomic, mandate.decimals).partition(".")
    return f"{int(whole):,}{point}{fraction}"


def tokens(mandate: Mandate, amount: Fraction) -> str:
    return atomic_tokens(mandate, mandate.atomic(amount))


def atomic_tokens(mandate: Mandate, atomic: int) -> str:
    coin = stablecoin(mandate.network, mandate.token)
    return f"{amount_in_words(mandate, atomic)} {coin.symbol if coin else 'tokens'}"


def day(seconds: int) -> str:
    return f"{moment(seconds * SECOND):%Y-%m-%d %H:%M} UTC"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _permission(mandate: Mandate, permission: Permission) -> str:
    def rule(predicate: Predicate) -> str:
        raw = predicate.uint or predicate.bytes32 or predicate.address
        value = raw or tokens(mandate, predicate.okrw or Fraction(0))
        return f"argument {predicate.arg} is {'at most ' * (predicate.op == 'lte')}{value}"

    where = " and ".join(map(rule, permission.predicates)) or "the arguments are anything"
    return f"It may call {permission.signature} on {permission.target}, where {where}"
