"""The flags of the constraints, made from their declarations."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from tollmap.cli.late_options import Options, with_options
from tollmap.cli.options import option

if TYPE_CHECKING:
    from catalogue.intent.declaration import Flag


class _Spelling(NamedTuple):
    """One flag of a constraint, with its defaults filled in. `key` is the constraint's name in an intent."""

    parameter: str
    key: str
    names: list[str]
    help: str
    flag: "Flag"


def _spellings() -> Iterator[_Spelling]:
    from catalogue.intent.constraints import DECLARED, Constraints

    for name, field in Constraints.model_fields.items():
        for number, flag in enumerate(DECLARED[name].flags):
            names = list(flag.names) or ["--" + name.replace("_", "-")]
            yield _Spelling(f"{name}_{number}", field.alias or name, names, flag.help or field.description or "", flag)


def _declare() -> Options:
    options: Options = {}
    for parameter, _, (name, *aliases), about, flag in _spellings():
        kind: Any = list[str] if flag.takes is list else flag.takes
        options[parameter] = Annotated[kind | None, option(name, about, flag.metavar, *aliases)]
    return options


def _read(values: dict[str, Any]) -> dict[str, Any]:
    """The constraints that were given, as an intent spells them. Of two flags for one, the later declared wins."""
    stated = {}
    for parameter, key, names, _, flag in _spellings():
        value = values[parameter]
        has_negative_form = "/" in names[0]
        if value is None or (value is False and not has_negative_form):
            continue
        if flag.takes is list:
            value = [word for words in value for word in words.split(",") if word.strip()]
        stated[key] = value
    return stated


takes_constraints = with_options("constraints", _declare, _read)
