"""When a target is next due."""

from catalogue.clock import DAY, HOUR
from catalogue.reasons import Reason, State
from catalogue.store.recording import Probed


def next_due(probed: Probed) -> int | None:
    if probed.outcome.reason is Reason.RAN:
        return None
    return probed.at + (HOUR if probed.standing.state is State.ADMITTED else DAY)
