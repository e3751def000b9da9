"""Per-request terms: a payee or a key of `extra` that has differed in each of a target's first three answers."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations

import rfc8785

from catalogue.base.jsontext import Json, as_object
from catalogue.model.money import canonical_network, fold_address
from catalogue.model.terms import without_dynamic_keys

ANSWERS_TO_TELL = 3
PAYEE = "payTo"
_STAND_IN = "per-request"

# A network, and a field of the options on it: "payTo", or such as "extra.memo".
NetworkField = tuple[str, str]


def renewed_fields(*answers: Sequence[Json]) -> set[NetworkField]:
    """The fields that are in each of these `accepts`, and are the same in no two of them."""
    values = [_values(accepts) for accepts in answers]
    in_each = set(values[0]).intersection(*values[1:])
    return {field for field in in_each if all(one[field] != other[field] for one, other in combinations(values, 2))}


def steady_part(accepts: Sequence[Json], per_request: Collection[NetworkField]) -> list[Json]:
    """The options with one stand-in for every per-request payee, and with no per-request key in `extra`."""
    return [_steady(option, per_request) for option in accepts] if per_request else list(accepts)


def _steady(option: Json, per_request: Collection[NetworkField]) -> Json:
    network = canonical_network(option["network"])
    stated = as_object(option.get("extra"))
    extra = {key: value for key, value in stated.items() if (network, _field_name(key)) not in per_request}
    payee = _STAND_IN if (network, PAYEE) in per_request else option[PAYEE]
    return option | {PAYEE: payee, "extra": extra}


def _values(accepts: Sequence[Json]) -> dict[NetworkField, set[str | bytes]]:
    values: dict[NetworkField, set[str | bytes]] = defaultdict(set)
    for option in map(without_dynamic_keys, accepts):
        network = canonical_network(option["network"])
        values[network, PAYEE].add(fold_address(option[PAYEE]))
        for key, value in as_object(option.get("extra")).items():
            values[network, _field_name(key)].add(rfc8785.dumps(value))
    return values


def _field_name(key: str) -> str:
    return ascii(f"extra.{key}")[1:-1]
