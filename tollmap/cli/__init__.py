"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os
import sys
from io import TextIOWrapper
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from catalogue.base.errors import InputError, TollmapError
from tollmap.cli.commands import (
    audit,
    backup,
    blocks,
    browse,
    buy,
    check,
    crawl,
    curate,
    inspect,
    mandates,
    resolve,
    serve,
)
from tollmap.cli.flags import Command, CommandFunction
from tollmap.settings import set_up_process

_SUMMARY_CHARS = 200

COMMANDS_BY_USER: dict[str, tuple[CommandFunction | typer.Typer, ...]] = {
    "To start": (serve.demo, serve.run),
    "For agents: find an API": (resolve.resolve, browse.browse, inspect.show, browse.rivals, serve.mcp),
    "For agents: pay for it": (buy.buy, buy.operations, buy.spend, buy.verify, mandates.app),
    "For operators: run a catalogue": (crawl.crawl, serve.serve, serve.worker, backup.backup, backup.copy_to),
    "For operators: watch and curate it": (
        *(inspect.changes, inspect.providers, inspect.export),
        *(curate.suggest_labels, curate.check_profile),
        *(blocks.block, blocks.unblock, audit.audit),
    ),
    "For merchants: get listed": (check.check, check.why),
}


class _GroupedByUser(TyperGroup):
    """Typer shows its panels only through Rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading in COMMANDS_BY_USER:
            named = [item for item in self.commands.items() if getattr(item[1], "rich_help_panel", None) == heading]
            with formatter.section(heading):
                formatter.write_dl([(name, command.get_short_help_str(_SUMMARY_CHARS)) for name, command in named])


app = typer.Typer(
    cls=_GroupedByUser,
    help="Find x402 APIs that really work, and plan which one an agent should call.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for heading, commands in COMMANDS_BY_USER.items():
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, name="mandates", rich_help_panel=heading)
        else:
            app.command(cls=Command, rich_help_panel=heading)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tollmap {version('tollmap')}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    set_up_process()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # cron may give us an ASCII locale
    try:
        app()
    except TollmapError as error:
        lines = (line if line.isprintable() else ascii(line) for line in str(error).split("\n"))
        print("\n".join(f"error: {line}" for line in lines), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        gc.freeze()  # spares the exit half a second of collecting what is about to go anyway
