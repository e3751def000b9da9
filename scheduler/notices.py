"""What a pass tells its operator when something other than the merchants held it back."""

import os

from catalogue.model.target.reasons import Reason
from crawler.net.guard import Guard
from crawler.probe.spider import Probe
from scheduler.due import Due

_NOTICEABLE_SECONDS = 10
# No machine probes much faster than this, so a host that takes less time than all the targets would is no bound.
_TARGETS_A_SECOND = 500


def outage_notice(excused: list[Probe], guard: Guard) -> str | None:
    if not excused:
        return None
    causes = (probe.outcome.message for probe in excused if probe.outcome.reason is Reason.OUR_NETWORK)
    cause = next(causes, "no host answers")
    said = f"Our own network seems to be down ({cause}): {len(excused):,} failed probes are held against nobody."
    return " ".join(filter(None, (said, proxy_notice(guard))))


def proxy_notice(guard: Guard) -> str | None:
    if guard.proxy or not (os.environ.get("HTTPS_PROXY") or os.environ.get("https_proxy")):
        return None
    return "HTTPS_PROXY is set, but probes do not use it. If this machine needs a proxy, pass it as --proxy."


def politeness_notice(due: Due, host_rate: float) -> str | None:
    """Names the host whose rate limit decides how long the pass takes, if one does."""
    for host, count in due.by_host.most_common(1):
        seconds = count / host_rate
        if seconds >= max(_NOTICEABLE_SECONDS, len(due.target_ids) / _TARGETS_A_SECOND):
            length = f"{seconds / 60:,.0f} minutes" if seconds >= 120 else f"{seconds:.0f} seconds"
            return f"{host} has {count:,} targets due, which take {length} at {host_rate:g} a second (--host-rate)."
    return None
