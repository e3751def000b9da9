"""The commands that lead from a fresh crawl to a labelled catalogue that a profile can use."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from catalogue.base.errors import InputError, TollmapError
from catalogue.model.target.reasons import State
from tollmap import wiring
from tollmap.cli.flags import AsJson, takes

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings


@takes("db", "model_dir")
def suggest_labels(
    settings: "Settings",
    sheet: Annotated[Path, typer.Argument(help="The CSV file to make.", metavar="[FILE]")] = Path("labels.csv"),
) -> None:
    """Write a sheet with a category and side effects for each API, to review and load as labels."""
    from catalogue.model.units import counted
    from catalogue.spreadsheet import suggested_labels, write_labels
    from tollmap.cli.render.terminal import console

    catalogue = wiring.catalogue(settings)
    if catalogue.embedder.sentences is None:
        raise TollmapError("Topics need the sentence model, which could not be loaded.")
    catalogue.finish_embedding()
    rows = suggested_labels(catalogue.export_with_labels(State.ADMITTED), catalogue.stored_topics())
    if not rows:
        raise InputError("The catalogue has no admitted API to label. Run `tollmap crawl` first.")
    try:
        with sheet.open("x", encoding="utf-8", errors="replace", newline="") as file:
            write_labels(rows, file)
    except FileExistsError:
        raise InputError(f"{sheet} exists, and may hold your review. Name another file, or delete it.") from None
    except OSError as error:
        raise InputError(f"{sheet}: cannot be written: {error.strerror}") from None
    blank = sum(not row["category"] for row in rows)
    acting = sum(row["method"] == "GET" and row["side_effects"] == "write" for row in rows)
    console.print(
        f"Wrote {counted(len(rows), 'row')} to {sheet}. The first {blank:,} have no category,"
        f" and {counted(acting, 'GET')} would count as write.\n"
        "The suggestions come from the merchants' own words, so review them."
        " Then add this to a .toml seed file, and crawl:\n\n"
        f"[[label]]\nfile = {json.dumps(str(sheet.resolve()), ensure_ascii=False)}"
    )


@takes("db", "model_dir")
def check_profile(
    settings: "Settings",
    file: Annotated[Path, typer.Argument(help="A profile, in JSON or TOML.", metavar="FILE")],
    as_json: AsJson = False,
) -> None:
    """Count the APIs that each rule of a profile stops, and say what would supply the data that it lacks."""
    from catalogue.intent.intent import StandingProfile
    from catalogue.intent.profile import load_profile
    from catalogue.query.storefront import Storefront
    from tollmap.cli.render.browsing import rule_counts_view
    from tollmap.cli.render.terminal import show

    standing = StandingProfile(load_profile(file))
    counts = Storefront(wiring.catalogue(settings), standing).rule_counts()
    show(counts, rule_counts_view(counts), as_json)
    if not counts.eligible:
        raise typer.Exit(1)
