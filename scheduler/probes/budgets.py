"""What each provider may still be sent today."""

from collections import Counter
from collections.abc import Collection, Mapping

from catalogue.model.target.targets import Outcome, ProbeJob


def most_requests(daily_budget: int, *, is_live: bool) -> int:
    """The second half of a day's budget is kept for the routes that are listed or new."""
    return daily_budget if is_live else daily_budget // 2


class Budgets:
    """One pass's count of requests. A probe that has begun is finished, so a provider can get a few more."""

    def __init__(self, daily_budget: int | None, spent: Mapping[str, int], exempt: Collection[int] = ()) -> None:
        """With no `daily_budget` there is no limit. The `exempt` targets have been allowed for already."""
        self._daily_budget, self._spent, self._exempt = daily_budget, Counter(spent), set(exempt)

    def take(self, job: ProbeJob) -> bool:
        """Counts a probe's first request, if there is room for it."""
        domain, is_live = job.address.domain, job.is_admitted or job.probed_at is None
        is_limited = self._daily_budget is not None and job.target_id not in self._exempt
        if is_limited and self._spent[domain] >= most_requests(self._daily_budget or 0, is_live=is_live):
            return False
        self._spent[domain] += 1
        return True

    def settle(self, job: ProbeJob, outcome: Outcome) -> None:
        self._spent[job.address.domain] += outcome.requests - 1
