import pytest

import tollmap
from catalogue.intent.constraints import Constraints
from tests.support.offers import BASE, bazaar, fields, option
from tollmap.client import ConstraintArguments


@pytest.mark.parametrize("remote", [False, True])
def test_local_and_remote_answer_alike(world, serve, remote):
    url = world.stock("https://a.example/forecast", option("1"))
    world.stock(url, extensions=bazaar(fields("city", city={"type": ["string", "null"]})))
    with tollmap.connect(str(serve().base_url) if remote else world.location) as client:
        plan = client.resolve("weather", input={"city": None}, max_cost=5000, networks=(BASE,), include_external=True)
        assert (plan.selected.url, plan.selected.input_checked) == (url, True)
        assert client.capability(plan.selected.tool_id).url == client.capability(url).url == url
        assert client.capability("no:such:tool") is None
        assert [verdict.url for verdict in client.verdicts("a.example")] == [url]
        feed = client.changes()
        assert ([event.kind for event in feed.changes], client.changes(feed.next_cursor).changes) == (["price"], [])
        for wrong in ({"max_cost": 0.5}, {"max_price": 1}):
            with pytest.raises(tollmap.InvalidIntent):
                client.resolve("weather", **wrong)


def test_every_constraint_is_typed():
    assert ConstraintArguments.__annotations__.keys() == Constraints.model_fields.keys()
