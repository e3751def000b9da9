import pytest
from fastapi.testclient import TestClient

from catalogue.api.app import create_app

INTENT = {"need": "weather forecast", "constraints": {"includeExternal": True, "maxCost": "5000"}}


@pytest.fixture
def client(world):
    world.stock("https://a.example/forecast")
    with TestClient(create_app(world.catalogue)) as made:
        yield made


def test_a_plan_has_the_documented_shape(client):
    plan = client.post("/v1/resolve", json=INTENT).json()["plan"]
    assert plan["selected"] == plan["candidates"][0]
    assert (plan["constraints"], plan["considered"], plan["eligible"]) == (INTENT["constraints"], 1, 1)
    assert {"toolId", "origin", "provider", "score", "inputSchema", "inputChecked", "observedAt"} < set(
        plan["selected"]
    )
    assert plan["selected"]["route"]["maxCost"] == "5000"


def test_a_misspelt_constraint_gets_400(client):
    response = client.post("/v1/resolve", json={"need": "x", "constraints": {"maxPrice": "1"}})
    assert (response.status_code, response.json()["error"]) == (400, "invalid_intent")
    assert response.json()["fields"][0]["field"] == "constraints.maxPrice"


def test_a_huge_body_is_refused(client):
    assert client.post("/v1/resolve", content=b" " * 300_000).status_code == 413


def test_ready_and_openapi(client):
    assert client.get("/ready").json()["capabilities"] == 1
    assert "maxCost" in client.get("/openapi.json").json()["components"]["schemas"]["Constraints"]["properties"]
