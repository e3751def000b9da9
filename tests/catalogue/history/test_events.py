import pytest

from catalogue.base.clock import DAY
from catalogue.model.target.reasons import ProbeReason
from tests.support.offers import MEGA, PAYEE, SOLANA, SOLANA_USDC, bazaar, fields, option

pytestmark = pytest.mark.storage

URL = "https://a.example/forecast"
THIEF = "0x" + "ee" * 20
A, B = fields(city="string"), fields("city", city="string")


def solana(blockhash="1"):
    return option(network=SOLANA, asset=SOLANA_USDC, payTo="1" * 32, extra={"recentBlockhash": blockhash})


@pytest.mark.parametrize(
    ("after", "kinds", "alert"),
    [
        ([option("6000")], ["price"], False),
        ([option("50000")], ["price"], True),
        ([option(payTo=THIEF)], ["payee"], True),
        ([option(maxTimeoutSeconds=90)], ["options"], False),
        ([option(), solana()], ["options"], False),
        ([option(), option("1", payTo=THIEF, **MEGA)], ["payee", "options"], True),
        ([option(payTo=PAYEE.upper().replace("X", "x"))], [], False),
    ],
)
def test_changes_of_terms(world, after, kinds, alert):
    world.stock(URL)
    world.stock(URL, *after)
    events = world.catalogue.changes().changes
    assert ([event.kind for event in events], any(event.alert for event in events)) == (kinds, alert)


def test_an_event_has_before_and_after(world):
    world.stock(URL)
    world.stock(URL, option("20000"))
    (event,) = world.catalogue.changes().changes
    assert (event.before["amount"], event.after["amount"]) == ("5000", "20000")
    assert event.summary == "0.005 USDC on Base → 0.02 USDC on Base"


def test_dynamic_keys_and_order_cause_no_event_but_are_stored(world):
    world.stock(URL, option(), solana("1"))
    world.stock(URL, solana("2"), option())
    assert (world.events(), world.verdict(URL).accepts[0]) == ([], solana("2"))


def test_a_text_edit_is_not_a_schema_change(world):
    world.stock(URL, extensions=bazaar(A))
    world.stock(URL, description="Rain radar", extensions=bazaar(A | {"description": "New words"}))
    assert world.events() == [("text", "new description")]
    assert len(world.dossier(URL).schema_versions) == 1


def test_what_changed_while_a_target_was_away_is_an_event_on_its_return(world):
    world.stock(URL)
    world.fail(URL, ProbeReason.NOT_FOUND)
    world.stock(URL, option(payTo=THIEF))
    assert [kind for kind, _ in world.events()] == ["state", "payee", "state"]


def test_the_first_sighting_is_no_change_and_there_and_back_is_two(world):
    for schema in (None, A, B, A):
        world.stock(URL, extensions=bazaar(schema))
    assert world.events() == [
        ("schema", "breaking: input.city is now required"),
        ("schema", "compatible: input.city is no longer required"),
    ]
    assert [version.breaking for version in world.dossier(URL).schema_versions] == [False, True, False]


def test_no_declared_schema_is_no_history_and_a_gap_hides_no_break(world):
    world.stock(URL, extensions=bazaar(A))
    world.stock(URL)
    world.now += 40 * DAY
    world.stock(URL)
    assert world.urls(requireStableSchemaForMs=0) == world.urls(maxBreakingChanges30d=99) == []
    world.stock(URL, extensions=bazaar(B))
    assert (world.urls(maxBreakingChanges30d=0), world.urls(maxBreakingChanges30d=1)) == ([], [URL])
