"""Prometheus metrics. All but resolve latency come from the store, so they cover crawls in other processes too."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from catalogue.query.replies import Stats
from catalogue.query.storefront import Storefront
from catalogue.store.db.database import StoreError

_BUCKETS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1)
RESOLVE_SECONDS = Histogram("tollmap_resolve_seconds", "Time to make a plan.", buckets=_BUCKETS, registry=None)


class _FromCatalogue(Collector):
    def __init__(self, storefront: Storefront) -> None:
        self._storefront, self._catalogue = storefront, storefront.catalogue

    def collect(self) -> Iterator[Metric]:
        stats = None
        with suppress(StoreError):
            stats = self._storefront.stats()
        yield GaugeMetricFamily("tollmap_store_up", "Whether the database answers.", stats is not None)
        yield GaugeMetricFamily("tollmap_capabilities", "Capabilities that resolve can plan.", self._catalogue.size)
        yield GaugeMetricFamily(
            "tollmap_ranking_degraded", "Whether the model is missing.", not self._catalogue.embedder.sentences
        )
        yield from _from_stats(stats) if stats else ()


def _from_stats(stats: Stats) -> Iterator[Metric]:
    yield GaugeMetricFamily("tollmap_backlog_targets", "Targets that are due.", stats.backlog.due)
    yield GaugeMetricFamily("tollmap_backlog_age_seconds", "How late the oldest is.", stats.backlog.age_seconds)
    crawler = stats.crawler
    seen = crawler.seen_at.timestamp() if crawler.seen_at else 0
    yield GaugeMetricFamily("tollmap_crawler_seen_seconds", "When a crawler last began a pass and could write.", seen)
    yield GaugeMetricFamily("tollmap_network_up", "Whether our own network works.", not crawler.network_down_since)
    held = GaugeMetricFamily("tollmap_targets", "Targets by verdict.", labels=["state", "reason"])
    for state, reasons in stats.targets.items():
        for reason, count in reasons.items():
            held.add_metric([state, reason], count)
    outcomes = CounterMetricFamily("tollmap_probe_outcomes", "Probes by reason.", labels=["reason"])
    for reason, count in stats.outcomes.items():
        outcomes.add_metric([reason], count)
    gave = GaugeMetricFamily("tollmap_source_yield", "Resources in a source's latest pass.", labels=["source"])
    sound = GaugeMetricFamily("tollmap_source_ok", "Whether that pass was complete, with no alarm.", labels=["source"])
    for name, report in {report.source: report for report in stats.sources}.items():
        gave.add_metric([name], report.usable)
        sound.add_metric([name], report.status == "complete" and not report.alarm)
    yield from (held, outcomes, gave, sound)


def exposition(storefront: Storefront) -> bytes:
    registry = CollectorRegistry()
    registry.register(_FromCatalogue(storefront))
    registry.register(RESOLVE_SECONDS)
    return generate_latest(registry)
