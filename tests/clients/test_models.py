"""The thin client's models are the server's."""

import pytest

from catalogue.base.wire import Problem
from catalogue.history.dossier import Dossier
from catalogue.intent.constraints import Constraints
from catalogue.model.plan import Resolution
from catalogue.query.records import Changes, Verdicts
from clients.generate import sources
from tollmap_client import constraints, models
from tollmap_client.wire import wire_name


def test_the_committed_models_are_current():
    generated = sources()
    assert {path: path.read_text(encoding="utf-8") for path in generated} == generated, "run `make docs`"


def names_in(model, by_alias):
    schema = model.model_json_schema(by_alias=by_alias, mode="serialization")
    parts = schema["$defs"] | {model.__name__: schema}
    return {name: list(part["properties"]) for name, part in parts.items() if "properties" in part}


@pytest.mark.parametrize("by_alias", [False, True], ids=["in Python", "on the wire"])
def test_every_field_has_the_name_that_the_server_gives_it(by_alias):
    for model in (Resolution, Dossier, Verdicts, Changes, Problem):
        assert names_in(getattr(models, model.__name__), by_alias) == names_in(model, by_alias)


def test_every_constraint_has_the_keyword_and_the_key_that_the_server_gives_it():
    keys = {name: wire_name(name) for name in constraints.Constraints.__annotations__}
    assert keys == {name: field.alias for name, field in Constraints.model_fields.items()}
