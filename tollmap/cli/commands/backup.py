"""The commands that keep a catalogue safe, or move it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catalogue.base.errors import InputError
from tollmap.cli.flags import AsJson, option, takes
from tollmap.wiring import database

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings


@takes("db")
def backup(
    settings: "Settings",
    file: Annotated[Path, typer.Argument(help="A new file.", metavar="FILE")],
    catalogue_only: Annotated[
        bool, option("--catalogue-only", "Leave out the ledger, keys and all that is private.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a consistent copy to a SQLite file, even while a crawl runs."""
    from catalogue.store.backup import back_up

    if ":/" in str(file)[2:]:
        raise InputError("A backup is a file. To copy into a database, use `tollmap copy-to`.")
    _report(back_up(database(settings), file, catalogue_only=catalogue_only), str(file), as_json)


@takes("db")
def copy_to(
    settings: "Settings",
    url: Annotated[
        str, typer.Argument(help="An empty database, such as postgresql://user@host/tollmap.", metavar="URL")
    ],
    as_json: AsJson = False,
) -> None:
    """Copy the catalogue, with all of its history, into another database, and verify it by counts."""
    from catalogue.store.backup import copy
    from catalogue.store.db.database import Database

    source = database(settings)
    target = Database(url, create=True)
    _report(copy(source, target), target.name, as_json)


def _report(counts: dict[str, int], target: str, as_json: bool) -> None:
    from catalogue.base.jsontext import dump

    rows = ", ".join(f"{count:,} {table}" for table, count in counts.items() if count)
    print(dump({"to": target, "rows": counts}) if as_json else f"Copied to {target}, and the counts agree: {rows}.")
