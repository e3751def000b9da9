"""Whatever sources and merchants send, no crawl fails, no reader fails, and the sound record is admitted."""

import inspect
import random
import re

import pytest

from catalogue.base import limits
from tests.support.whole_path import records, sources
from tests.support.whole_path.trial import Trial

pytestmark = pytest.mark.slow

OF_RECORDS = [*records.DOCUMENTS, *records.ROUTES]


def test_every_limit_on_merchants_and_sources_is_tried():
    sections = inspect.getsource(limits).split("\n\n")
    theirs = "\n".join(section for section in sections if section.startswith(("# A merchant's answer", "# Sources")))
    assert set(re.findall(r"^([A-Z_]+) =", theirs, re.MULTILINE)) == {*OF_RECORDS, *sources.SOURCES}


def around(world, hosts, names):
    trial = Trial(world, hosts)
    for name in names:
        for beyond in (-1, 0, 1):
            trial.add_near_limit(name, beyond)
    trial.crawl()
    trial.read()
    return trial


@pytest.mark.storage
def test_records_at_and_around_every_limit(world, hosts):
    shop = around(world, hosts, OF_RECORDS).shop

    def treatment(name, beyond):
        verdict = world.verdict(shop.url(f"/{name}{beyond}"))
        return verdict.reason, [warning.code for warning in verdict.warnings], verdict.name, verdict.tags

    assert [name for name in records.DOCUMENTS if treatment(name, -1) == treatment(name, 1)] == []


def test_sources_at_and_around_every_limit(world, hosts):
    around(world, hosts, sources.SOURCES)


@pytest.mark.storage
@pytest.mark.parametrize("seed", [1, 2])
def test_damaged_records(world, hosts, seed):
    Trial(world, hosts).run_at_random(random.Random(seed), 40)
    assert world.catalogue.stats().capabilities > 10
    assert world.events()
