"""The commands that read the catalogue back."""

from typing import Annotated

import typer

from catalogue.reasons import State
from tollmap.cli import options
from tollmap.cli.options import option
from tollmap.settings import DEFAULT_DB

_CARDS_SHOWN = 3


def why(
    subject: Annotated[str, typer.Argument(help="A URL, or a host for all of its targets.", metavar="URL")],
    db: options.Db = DEFAULT_DB,
    as_json: options.AsJson = False,
) -> None:
    """Show the stored verdict on a URL, and how to change it."""
    from catalogue.service import Catalogue
    from catalogue.store.database import Database
    from catalogue.verdicts import Verdicts
    from tollmap.cli.render import console, print_json, verdict_card, verdict_table

    verdicts = Catalogue(Database(db)).verdicts(subject)
    if as_json:
        print_json(Verdicts(verdicts=verdicts))
    elif not verdicts:
        console.print(
            "No source has nominated it. Try it with `tollmap check URL`, then list it or add it to the seeds."
        )
    elif len(verdicts) > _CARDS_SHOWN:
        console.print(verdict_table(verdicts))
    else:
        console.print(*map(verdict_card, verdicts))


def export(
    state: Annotated[State | None, option("--state", "Only targets in this state.", case_sensitive=False)] = None,
    db: options.Db = DEFAULT_DB,
    as_json: Annotated[bool, option("--json", "Changes nothing: the output is always JSON Lines.")] = False,
) -> None:
    """Print every target and its verdict as JSON Lines."""
    from catalogue.jsontext import dump
    from catalogue.service import Catalogue
    from catalogue.store.database import Database

    for verdict in Catalogue(Database(db)).export(state):
        print(dump(verdict.model_dump(mode="json")))
