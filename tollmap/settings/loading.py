"""Reading the settings. A flag beats a variable, which beats the file."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.userfiles import read_document
from catalogue.base.wire import faults, nearest
from tollmap.settings.fields import ABOUT, InFoundFile, Settings, flag_of

FOUND_FILE = Path("tollmap.toml")


def load_settings(
    names: Collection[str], flags: Mapping[str, Any], config: Path | None, defaults: Mapping[str, Any] | None = None
) -> Settings:
    """The settings of a command that takes `names`. Any other keeps its default, whatever is set for it.

    `config` is the file that the user named. `defaults` are the command's own.
    """
    in_file = _only(names, _read_file(config) if config else _read_found_file())
    variables = _checked(_only(names, EnvSettingsSource(Settings)()), lambda name: f"TOLLMAP_{name.upper()}")
    overrides = variables | _checked(flags, flag_of)
    settings = Settings(**{**(defaults or {}), **in_file, **overrides})
    if config is None:
        settings.note_found([name for name in in_file if name not in overrides])
    return settings


def _read_found_file() -> dict[str, Any]:
    """Anyone may have left this file here, so it cannot spend, open a port to others or redirect anything."""
    if not FOUND_FILE.is_file():
        return {}
    values = _read_file(FOUND_FILE)
    if refused := [name for name in values if ABOUT[name].found is InFoundFile.REFUSED]:
        raise InputError(
            f"{FOUND_FILE}: only a file that you name may set {', '.join(refused)}. "
            f"If you trust this one, pass --config {FOUND_FILE}."
        )
    return values


def _read_file(path: Path) -> dict[str, Any]:
    document = read_document(path, limits.INTENT_BYTES)
    if not isinstance(document, dict):
        raise InputError(f"{path}: must be an object of keys and values")
    for key in document:
        if key not in ABOUT:
            raise InputError(f"{path}: {key[:100]}: unknown key; {_advice_on(key)}")
    values = _checked(document, lambda name: f"{path}: {name}")
    for name, value in values.items():
        if document[name] == "":
            raise InputError(f"{path}: {name}: is empty; leave the key out for the default")
        if ABOUT[name].is_path and value and "://" not in str(value):
            values[name] = str(path.parent / Path(value).expanduser())
    return values


def _advice_on(unknown_key: str) -> str:
    from catalogue.intent.constraints import Constraints  # slow to import, and seldom needed here

    meant = nearest(unknown_key, [*ABOUT, *Constraints.model_fields])
    if meant in Constraints.model_fields:
        return "a standing limit goes in a profile, under intentDefaults"
    return f"did you mean {meant}?" if meant else f"the keys are {', '.join(ABOUT)}"


def _only(names: Collection[str], values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}


def _checked(values: Mapping[str, Any], spelt: Callable[[str], str]) -> dict[str, Any]:
    """One source's values, validated. `spelt` gives a setting's name as that source writes it."""
    try:
        settings = Settings(**values)
    except ValidationError as error:
        raise InputError("\n".join(f"{spelt(f.field)}: {f.message}" for f in faults(error, Settings))) from None
    return {name: getattr(settings, name) for name in values}
