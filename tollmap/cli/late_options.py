"""Options that are made from declarations, and only for the command that is run, so that `--help` stays quick."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any

import typer
from typer.core import TyperCommand

Function = Callable[..., None]
# For each option's name, its type with its `typer.Option`, as in an annotation.
Options = dict[str, Any]


def with_options(
    parameter: str, declare: Callable[[], Options], read: Callable[[dict[str, Any]], Any]
) -> Callable[[Function], Function]:
    """Gives a command the options from `declare`. What `read` makes of their values is passed as `parameter`."""

    def decorate(function: Function) -> Function:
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


def _set_parameters(function: Function, parameters: list[inspect.Parameter]) -> None:
    vars(function)["__signature__"] = inspect.Signature(parameters)
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
