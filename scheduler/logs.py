"""What a long-running crawler says in its log."""

import logging

from catalogue.model.target.reports import CrawlReport, SourceReport

log = logging.getLogger(__name__)


def log_probes(report: CrawlReport, prefix: str = "") -> None:
    if report.probed:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in report.outcomes.items())
        log.info("%sProbed %s (%s); %s still due", prefix, f"{report.probed:,}", counts, f"{report.left_for_later:,}")
    for notice in report.notices:
        log.warning("%s", notice)


def log_source(report: SourceReport) -> None:
    log.log(logging.INFO if report.status == "complete" else logging.WARNING, "%s", report.summary)
    if report.alarm:
        log.error("%s", report.alarm)
