"""The commands that block and unblock a host or URL."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from catalogue.base.clock import system_clock
from catalogue.base.errors import InputError
from tollmap import wiring
from tollmap.cli.flags import AsJson, option, takes

if TYPE_CHECKING:
    from catalogue.store.db.database import Database
    from scheduler.sources.seeding import Effect
    from tollmap.settings.fields import Settings

_HELP = "A host, with its subdomains; or a URL, which may end in *."


@takes("db")
def block(
    settings: "Settings",
    subject: Annotated[str | None, typer.Argument(help=_HELP, metavar="HOST_OR_URL")] = None,
    reason: Annotated[str, option("--reason", "Shown in the verdict, to the merchant too.", "TEXT")] = "",
    as_json: AsJson = False,
) -> None:
    """Take a host or URL out of every plan now, and stop probing it. With none, list the blocks and the allow list."""
    from crawler.sanitise import clean_text
    from scheduler.sources import seeding

    database = wiring.database(settings)
    if subject is None:
        _list_rules(database, as_json)
        return
    subject = _subject(subject)
    with database.write() as connection:
        effect = seeding.block(connection, subject, clean_text(reason), system_clock())
    said = f"Blocked {subject}. Targets taken out: {effect.blocked:,}."
    _report(subject, effect, as_json, said if effect.blocked else f"{said} Check the spelling if you expected some.")


@takes("db")
def unblock(
    settings: "Settings",
    subject: Annotated[str, typer.Argument(help="As it was given to `block`.", metavar="HOST_OR_URL")],
    as_json: AsJson = False,
) -> None:
    """Lift a block that `tollmap block` made. Its targets return once they pass their next probe."""
    from scheduler.sources import seeding

    subject = _subject(subject)
    with wiring.database(settings).write() as connection:
        effect = seeding.unblock(connection, subject, system_clock())
    _report(subject, effect, as_json, f"Unblocked {subject}. Targets that are now due for a probe: {effect.freed:,}.")


def _subject(typed: str) -> str:
    from crawler.seeds.tables import address_of, block_subject

    place = typed.strip().removeprefix("*.")
    try:
        return block_subject(address_of(place if "://" in place else f"https://{place}"))
    except ValueError as error:
        raise InputError(f"Give a host or a URL: {error}. For a tool id, `tollmap show` gives the URL.") from None


def _report(subject: str, effect: "Effect", as_json: bool, in_words: str) -> None:
    print(json.dumps({"subject": subject} | effect._asdict()) if as_json else in_words)


def _list_rules(database: "Database", as_json: bool) -> None:
    from catalogue.store.crawl.rules import load_rules
    from crawler.net.blocks import KINDS
    from tollmap.cli.render.terminal import console, table

    with database.read() as connection:
        rules = load_rules(connection, KINDS)
    if as_json:
        listed = [dict(zip(("kind", "subject", "reason", "from"), rule, strict=True)) for rule in rules]
        print(json.dumps({"rules": listed}, indent=2))
        return
    rows = table("Rule", "Host or URL", "Reason", "From")
    for rule in rules:
        rows.add_row(*rule)
    console.print(rows if rules else "Nothing is blocked, and there is no allow list.")
