"""How a constraint is declared: its gate, its flags, and how two of its values narrow to one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from catalogue.gates.gates import Gates
from catalogue.gates.rules import Listed
from catalogue.intent.policy import Policy
from catalogue.model.address import provider_of


@dataclass(frozen=True)
class Flag:
    """How a constraint is written on the command line.

    `takes` is `bool` for a switch, `list` for words that are repeated or joined by commas, or else the value's type.
    `names` default to the constraint's own name, and `help` to its description.
    """

    takes: type
    metavar: str | None = None
    names: Sequence[str] = ()
    help: str | None = None


@dataclass(frozen=True)
class Declaration:
    """How a constraint behaves. Composition, the gates and the command line all read it from here."""

    # The gates that a value sets.
    gate: Callable[[Any], Gates]
    # One value that allows no more than either of two.
    narrow: Callable[[Any, Any], Any]
    flags: Sequence[Flag]
    # The value that a policy implies, if it can.
    of_policy: Callable[[Policy], Any] | None = None
    # The value that holds when nobody states one. None sets no gate.
    if_absent: Any = None


def in_both(first: list[str], second: list[str]) -> list[str]:
    return _intersection(first, second, lambda entry: (entry,))


def providers_in_both(first: list[str], second: list[str]) -> list[str]:
    """A provider's name also covers each of its hosts."""
    return _intersection(first, second, lambda entry: (entry, provider_of(entry)))


def in_either(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys(first + second))


def all_evidence(first: bool | list[str], second: bool | list[str]) -> bool | list[str]:
    """Every kind that either side lists. With none listed, whether either side wants any."""
    kinds = in_either(first if isinstance(first, list) else [], second if isinstance(second, list) else [])
    return kinds or bool(first or second)


def _intersection(first: list[str], second: list[str], names_of: Callable[[str], tuple[str, ...]]) -> list[str]:
    """Two prefixes overlap only where one extends the other, so the narrower of each such pair is kept."""
    first_allows = Listed.of(first, allow=True)
    second_allows = Listed.of(second, allow=True)
    return in_either(
        [entry for entry in first if second_allows(names_of(entry))],
        [entry for entry in second if first_allows(names_of(entry))],
    )
