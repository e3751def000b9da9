"""The commands' flags. Those that come from declarations are made only for the command that is run, for speed."""

import inspect
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, get_origin

import typer
from typer.core import TyperCommand

from catalogue.base.clock import ms_of
from catalogue.base.durations import duration_ms

if TYPE_CHECKING:
    from catalogue.intent.declaration import Flag
    from tollmap.settings.fields import Settings

CommandFunction = Callable[..., None]
# For each option's name, its type with its `typer.Option`, as in an annotation.
FlagsByName = dict[str, Any]

LEDGER = ("db", "profile")
PLANNING = ("model_dir", "llm_url", "llm_model", "llm_timeout", "llm_daily")
DIALLING = ("proxy", "contact", "unsafe_allow_network")
PROBING = ("host_rate", "concurrency", "daily_budget", "probe_every", "max_provider_targets", "timeout", *DIALLING)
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
WALLET = ("signer", "keystore")
SIGNING = (*WALLET, *CHAIN, "enable_network", "max_gas", "max_fee_gwei")


def option(flag: str, help: str, metavar: str | None = None, *aliases: str, **more: Any) -> Any:
    """An option that its TOLLMAP_* variable can also give."""
    variable = "TOLLMAP_" + flag.partition("/")[0].lstrip("-").upper().replace("-", "_")
    return typer.Option(flag, *aliases, help=help, metavar=metavar, envvar=variable, show_envvar=False, **more)


def moment_ms(text: str, now: int) -> int:
    """A length of time ago, or an ISO date, which is UTC unless it says otherwise."""
    try:
        date = datetime.fromisoformat(text.strip() if "-" in text else "")
    except ValueError:
        return max(0, now - duration_ms(text))
    return ms_of(date)


PreferFlag = Annotated[str | None, option("--prefer", "Order the sure matches by match, price or latency.", "WHAT")]
AsJson = Annotated[bool, option("--json", "Print only JSON on stdout.")]


def with_options(
    parameter: str, declare: Callable[[], FlagsByName], read: Callable[[dict[str, Any]], Any]
) -> Callable[[CommandFunction], CommandFunction]:
    """Gives a command the options from `declare`. What `read` makes of their values is passed as `parameter`."""

    def decorate(function: CommandFunction) -> CommandFunction:
        def command(**given: Any) -> None:
            values = {name: given.pop(name) for name in declare()}
            function(**given, **{parameter: read(values)})

        own = [one for one in inspect.signature(function).parameters.values() if one.name != parameter]
        _set_parameters(command, own)
        command.__name__ = function.__name__
        command.__doc__ = function.__doc__
        vars(command)["late_options"] = [*vars(function).get("late_options", ()), declare]
        return command

    return decorate


class Command(TyperCommand):
    """A command that adds its `with_options` when it is parsed, or asked for its own help."""

    def get_params(self, ctx: Any) -> list[Any]:
        usual = super().get_params(ctx)
        own, help_option = usual[: len(self.params)], usual[len(self.params) :]
        return [*own, *self._late_params, *help_option]

    @cached_property
    def _late_params(self) -> list[Any]:
        """Typer makes options from a function's signature, so it is shown a function that has these."""

        def stand_in() -> None:
            pass

        parameters = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for declare in vars(self.callback).get("late_options", ())
            for name, annotation in declare().items()
        ]
        _set_parameters(stand_in, parameters)
        app = typer.Typer(add_completion=False)
        app.command()(stand_in)
        return typer.main.get_command(app).params


def _set_parameters(function: CommandFunction, parameters: list[inspect.Parameter]) -> None:
    vars(function)["__signature__"] = inspect.Signature(parameters)
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}


_Config = Annotated[Path | None, option("--config", "Read settings from this file, not ./tollmap.toml.", "FILE")]


def takes(*names: str, **defaults: Any) -> Callable[[CommandFunction], CommandFunction]:
    """Names the settings of a command, which is passed them as `settings`. `defaults` replace the declared ones."""

    def declare() -> FlagsByName:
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


def _declare() -> FlagsByName:
    options: FlagsByName = {}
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
