"""The ways in which two values of one constraint become a value that allows no more than either."""

from collections.abc import Callable

from catalogue.gates.rules import Listed
from catalogue.model.address import provider_of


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
