"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from catalogue.base.errors import InputError, TollmapError
from tollmap.cli.commands import audit, backup, blocks, buy, check, crawl, inspect, mandates, resolve, serve
from tollmap.cli.flags import Command
from tollmap.settings import set_up_process

app = typer.Typer(
    help="Find x402 APIs that really work, and plan which one an agent should call.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    serve.run,
    serve.demo,
    crawl.crawl,
    resolve.resolve,
    check.check,
    check.why,
    inspect.show,
    inspect.changes,
    inspect.providers,
    inspect.export,
    blocks.block,
    blocks.unblock,
    serve.serve,
    serve.mcp,
    buy.buy,
    buy.operations,
    buy.spend,
    buy.verify,
    audit.audit,
    serve.worker,
    backup.backup,
    backup.copy_to,
):
    app.command(cls=Command)(command)
app.add_typer(mandates.app, name="mandates")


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
