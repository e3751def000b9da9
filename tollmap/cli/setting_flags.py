"""The flags of the settings, and the groups in which commands take them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_origin

import typer

from tollmap.cli.late_options import Function, Options, with_options
from tollmap.cli.options import option

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings

LEDGER = ("db", "profile")
DIALLING = ("proxy", "contact", "unsafe_allow_network")
PROBING = ("host_rate", "concurrency", "daily_budget", "max_provider_targets", "timeout", *DIALLING)
SERVING = (
    "host",
    "port",
    "allowed_host",
    "base_path",
    "cors_origin",
    "resolve_limit",
    "public_pages",
    "public_submissions",
)
CHAIN = ("rpc", "confirmations")
BUYING = ("enable_buying", *CHAIN, "enable_network", "answer_timeout", "max_answer_mib", *DIALLING)
SIGNING = ("keystore", *CHAIN, "enable_network", "max_gas", "max_fee_gwei")

_Config = Annotated[Path | None, option("--config", "Read settings from this file, not ./tollmap.toml.", "FILE")]


def takes(*names: str, **defaults: Any) -> Callable[[Function], Function]:
    """Names the settings of a command, which is passed them as `settings`. `defaults` replace the declared ones."""

    def declare() -> Options:
        return {name: _option(name, defaults) for name in names} | {"config": _Config}

    def read(values: dict[str, Any]) -> "Settings":
        from tollmap.settings.loading import load_settings

        flags = {name: values[name] for name in names if values[name] is not None}
        return load_settings(names, flags, values["config"], defaults)

    return with_options("settings", declare, read)


def _option(name: str, defaults: dict[str, Any]) -> Any:
    """A flag only collects text. The settings validate it, as they do a variable."""
    from tollmap.settings.fields import ABOUT, Settings, flag_of

    field, about = Settings.model_fields[name], ABOUT[name]
    flag = typer.Option(flag_of(name), help=about.help, metavar=about.metavar)
    if field.annotation is bool:
        return Annotated[bool | None, flag]
    if get_origin(field.annotation) is list:
        return Annotated[list[str] | None, flag]
    if (default := defaults.get(name, field.default)) is not None:
        flag.help = f"{about.help}  [default: {default}]"
    return Annotated[str | None, flag]
