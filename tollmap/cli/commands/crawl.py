"""The crawl command."""

import logging
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from catalogue.base.durations import duration_ms
from catalogue.base.errors import InputError, TollmapError
from tollmap import wiring
from tollmap.cli.flags import PROBING, AsJson, option, takes
from tollmap.settings import shipped_seeds

if TYPE_CHECKING:
    from tollmap.settings.fields import Settings


@takes("db", "seeds", *PROBING, "webhook", "webhook_kind", "model_dir")
def crawl(
    settings: "Settings",
    everything: Annotated[bool, option("--all", "Read every source and probe every target, due or not.")] = False,
    max_time: Annotated[str | None, option("--max-time", "Stop after this long, such as 300 or 5m.", "TIME")] = None,
    recheck: Annotated[
        list[str] | None,
        option("--recheck", "Probe this URL or host now, even if its last request ran unpaid. Repeatable.", "URL"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Read the sources, probe what is due, print counts and exit."""
    from catalogue.base.clock import system_clock
    from catalogue.store.crawl import queue
    from catalogue.store.read.filters import targets_at
    from scheduler.crawl import crawl as crawl_once
    from scheduler.sources.seeding import load_or_report
    from tollmap.cli.render.progress import progress_bar
    from tollmap.cli.render.terminal import console, crawl_report
    from tollmap.process import run_until_signalled

    max_seconds = None if max_time is None else duration_ms(max_time) / 1000
    loaded = load_or_report(settings.seeds or shipped_seeds(), wiring.existing_database(settings), system_clock())
    webhooks = wiring.webhooks(settings)
    with progress_bar() as progress:
        context = replace(wiring.crawl_context(settings, create=True), progress=progress)
        for subject in recheck or ():
            with context.database.write() as connection:
                if not queue.recheck(connection, targets_at(subject), context.clock()):
                    raise InputError(f"--recheck: there is no target at {subject}. To add it, name it in a seed file.")
        report = run_until_signalled(
            lambda stop: crawl_once(
                context, loaded, everything=everything, max_seconds=max_seconds, stop=stop, webhooks=webhooks
            )
        )
    context.database.close()
    if as_json:
        print(
            report.model_dump_json(indent=2 if sys.stdout.isatty() else None, ensure_ascii=True)
        )  # in a log, one line a run
    else:
        console.print(crawl_report(report))
    for source in report.sources:
        if source.alarm:
            logging.getLogger(__name__).error("%s", source.alarm)
    if report.every_source_failed:
        raise TollmapError("Every source failed on its latest pass.")
