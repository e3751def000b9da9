"""The short form of `benchmarks.simulation`: every kind of trouble, packed into a few days."""

import pytest

from tests.support.simulation.engine import Simulation

TROUBLES = {"deaths", "flaps", "redirects", "clock_jumps", "outages", "full_disks", "restarts", "restores"}


@pytest.mark.slow
@pytest.mark.storage
def test_left_alone_the_catalogue_stays_true(world, hosts):
    simulation = Simulation(world, hosts, seed=1)
    simulation.run(days=5)
    assert simulation.broken_promises() == {}
    assert simulation.happened.keys() == TROUBLES
    figures = simulation.figures()
    assert figures["posts_that_ran"] >= 4
    assert figures["changes_seen"] >= 30
    assert figures["cautions_owed"] >= 5
    # Raw observations are most of what grows, and only those of today and yesterday are kept.
    observations = [rows["observations"] for rows in simulation.rows_by_day]
    assert observations[-1] < 3 * observations[0]
