"""Allow lists, blocks and labels, from seeds and from the command line."""

import asyncio
import json
import threading

import pytest

from catalogue.base.clock import DAY, HOUR, moment
from catalogue.base.errors import InputError
from catalogue.history.events import EventFilter
from scheduler.schedule import Jobs
from scheduler.sources import seeding
from tests.support.commands import LOCAL, served, tollmap, tollmap_json, wait_for
from tests.support.hosts import paywall, reply

BLOCKED = ("blocked", "blocked_by_operator")
ADMITTED = ("admitted", "valid_402")


def block(world, subject):
    with world.database.write() as connection:
        return seeding.block(connection, subject, "", world.now)


def labels(world, url, method="GET"):
    (found,) = [
        one for one in world.catalogue.export_with_labels() if (one.verdict.url, one.verdict.method) == (url, method)
    ]
    return found.labels


@pytest.mark.storage
def test_with_an_allow_list_nothing_else_is_probed_and_sources_are_still_read(world, hosts):
    lister, vetted, partly, other = hosts(), hosts(), hosts(), hosts()
    urls = [host.on(path, paywall()) for host in (vetted, partly, other) for path in ("/a/forecast", "/b/forecast")]
    allowed = f'[[allow]]\nhost = "{vetted.address}"\n[[allow]]\nurl = "{partly.url("/a/*")}"'
    world.crawl(lister.lists(urls), toml=allowed)
    assert [world.standing(url) for url in urls] == [ADMITTED] * 3 + [BLOCKED] * 3
    assert (other.log, partly.asked) == ([], ["GET /a/forecast"])
    assert "allow list" in world.verdict(urls[-1]).message

    world.crawl(toml="")
    assert [world.standing(url) for url in urls] == [ADMITTED] * 6
    world.crawl(toml=f'{allowed}\n[[block]]\nurl = "{urls[0]}"')
    assert [world.standing(url) for url in urls] == [BLOCKED, ADMITTED, ADMITTED, BLOCKED, BLOCKED, BLOCKED]


def test_an_allowed_template_is_probed_and_an_allowed_route_cannot_redirect_its_way_out(world, hosts):
    vetted, other = hosts(), hosts()
    vetted.on("/city/*", paywall())
    elsewhere = other.on("/forecast", paywall())
    moved = vetted.on("/moved", reply(301, location=elsewhere))
    template = vetted.url("/city/:name")
    toml = f'[[resource]]\nurl = "{template}"\npath = {{ name = "oslo" }}\n'
    world.crawl(moved, toml=toml + "".join(f'[[allow]]\nurl = "{url}"\n' for url in (template, moved)))
    assert (world.standing(template), world.standing(elsewhere), other.log) == (ADMITTED, BLOCKED, [])


@pytest.mark.storage
def test_a_block_that_comes_while_a_probe_is_out_is_not_undone_by_its_answer(world, host):
    def blocked_meanwhile(answer):
        async def route(_):
            await asyncio.to_thread(block, world, host.address)
            return answer

        return route

    url, action = (
        host.on("/forecast", blocked_meanwhile(paywall())),
        host.on("POST /send", blocked_meanwhile(reply(200))),
    )
    host.delay = 0.05
    world.crawl(url, f"POST {action}")
    assert (world.standing(url), world.verdict(url).accepts, world.urls()) == (BLOCKED, [], [])
    assert world.standing(action) == ("rejected", "ran_without_payment")


def test_a_running_crawl_stops_probing_what_is_blocked(world, host):
    urls = [host.on(f"/forecast/{number}", paywall()) for number in range(200)]
    blocker = threading.Thread(target=lambda: wait_for(lambda: host.probes) and block(world, host.address))
    blocker.start()
    world.crawl(*urls, host_rate=10)
    blocker.join()
    assert len(host.probes) < 100
    assert {world.standing(url) for url in urls} == {BLOCKED}


@pytest.mark.slow
def test_a_block_by_command_holds_in_a_running_server_and_outlives_the_seeds(tmp_path, hosts):
    bad, good = hosts(), hosts()
    urls = [host.on("/forecast", paywall()) for host in (bad, good)]
    (seeds := tmp_path / "seeds.txt").write_text("\n".join(urls))
    db = ("--db", tmp_path / "t.db")
    intent = {"need": "weather forecast", "constraints": {"includeExternal": True}}
    with served("run", "--seeds", seeds, *db, *LOCAL) as (_, client):

        def considered():
            return client.post("/v1/resolve", json=intent).json()["plan"]["considered"]

        wait_for(lambda: considered() == 2)
        assert tollmap_json("block", bad.url(), "--reason", "Charges twice", *db)["blocked"] == 1
        wait_for(lambda: considered() == 1)
        seeds.write_text("\n".join([*urls, good.on("/more", paywall())]))
        wait_for(lambda: considered() == 2)
        assert client.get("/v1/verdicts", params={"url": urls[0]}).json()["verdicts"][0]["message"] == "Charges twice"
        assert bad.address in tollmap("block", *db).stdout
        tollmap("unblock", bad.address, *db)
        wait_for(lambda: considered() == 3)


def test_unblock_says_where_a_block_comes_from(world):
    world.crawl(toml='[[block]]\nhost = "spam.example"')
    for subject, said in (("spam.example", "seeds.toml"), ("other.example", "There is no block")):
        with world.database.write() as connection, pytest.raises(InputError, match=said):
            seeding.unblock(connection, subject, world.now)


@pytest.mark.storage
def test_a_block_covers_subdomains_and_no_lookalike(world):
    urls = [
        world.stock(f"https://{host}/x") for host in ("a_b.example", "x.a_b.example", "xa_b.example", "x.a-b.example")
    ]
    assert block(world, "a_b.example").blocked == 2
    assert [world.standing(url) for url in urls] == [BLOCKED, BLOCKED, ADMITTED, ADMITTED]


@pytest.mark.storage
def test_labels_hold_from_a_targets_first_moment_and_go_with_their_file(world, hosts):
    lister, shop = hosts(), hosts()
    urls = [shop.on(path, paywall()) for path in ("/forecast", "/w/today", "/w/week")]
    toml = f"""
        [[label]]
        url = "{urls[2]}"
        category = "Week"
        [[label]]
        url = "{shop.url("/w/*")}"
        category = "weather"
        side_effects = "none"
        [[label]]
        host = "{shop.address}"
        category = "shop"
        provider = "Acme"
        [[label]]
        url = "{shop.url("/never-listed")}"
        category = "ghost"
    """
    world.crawl(lister.lists(urls), toml=toml)
    assert [labels(world, url)["category"] for url in urls] == ["shop", "weather", "week"]
    assert world.urls(categories=["week"], maxSideEffects="none", allowedProviders=["acme"]) == [urls[2]]
    assert [(one.provider, one.targets) for one in world.catalogue.providers()] == [("acme", 3)]

    world.now += DAY
    world.crawl()
    assert labels(world, urls[0]) == {"category": "shop", "provider": "acme"}
    world.crawl(toml="")
    assert ([labels(world, url) for url in urls], world.urls(categories=["week"])) == ([{}] * 3, [])


def test_a_seeds_own_label_wins_and_the_rule_is_left_when_the_seed_goes(world, host):
    url = host.on("/forecast", paywall())
    rule = f'[[label]]\nhost = "{host.address}"\ncategory = "rule"\nside_effects = "none"\n'
    world.crawl(toml=f'{rule}[[resource]]\nurl = "{url}"\ncategory = "own"')
    assert labels(world, url) == {"category": "own", "side_effects": "none"}
    world.crawl(toml=rule)
    assert labels(world, url) == {"category": "rule", "side_effects": "none"}


def test_a_label_for_get_does_not_stay_on_a_route_that_proves_to_be_a_post(world, host):
    url = host.on("POST /send", paywall())
    world.crawl(url, toml=f'[[label]]\nurl = "{url}"\nmethod = "GET"\nside_effects = "none"')
    assert labels(world, url, "POST") == {}


def test_an_edit_to_the_label_file_takes_effect_on_the_schedule(world, tmp_path):
    url = world.stock("https://a.example/forecast")
    world.seed(toml='[[label]]\nfile = "../labels.csv"')
    jobs = Jobs(world.context, world.seeds, asyncio.Event())
    for category in ("one", "two", "three"):
        (tmp_path / "labels.csv").write_text(f"host,category\na.example,{category}")
        asyncio.run(jobs.apply_seeds())
        assert labels(world, url) == {"category": category}


@pytest.mark.slow
def test_an_edited_export_is_a_label_file(world, tmp_path):
    urls = [world.stock(f"https://a.example/{path}") for path in ("", "api", "files/*")]
    others = [world.stock(f"https://a.example/{path}") for path in ("api?do=erase", "files/erase")]
    world.stock("https://b.example/x", method="POST")
    header, *rows = tollmap("export", "--format", "csv", "--db", world.location).stdout.splitlines()
    edited = [row.replace(",,read,", f",c{number},read,") for number, row in enumerate(rows[:3])] + rows[3:]
    (world.seeds / "labels.csv").write_text("\n".join([header, *edited]))
    (world.seeds / "seeds.toml").write_text('[[label]]\nfile = "labels.csv"')
    asyncio.run(Jobs(world.context, world.seeds, asyncio.Event()).apply_seeds())
    assert [labels(world, url)["category"] for url in urls] == ["c0", "c1", "c2"]
    assert [labels(world, url).get("category") for url in others] == [None, None]
    assert labels(world, "https://b.example/x", "POST")["side_effects"] == "write"


@pytest.mark.storage
def test_what_comes_after_the_first_crawl_is_listed_once(world, hosts):
    lister, shop = hosts(), hosts()
    shop.on("/forecast", paywall())
    items = [shop.on("/old", reply(301, location=shop.url("/forecast"))), shop.on("/late", reply(404))]
    world.crawl(lister.lists(items))
    assert world.events() == []

    items.append(shop.on("/new", paywall(description="Tide tables")))
    shop.on("/late", paywall())
    for answer in (None, reply(410), paywall(description="Tide tables")):
        world.now += 9 * DAY
        if answer:
            shop.on("/new", answer)
        world.crawl()
    listed = world.catalogue.changes(EventFilter(kinds=["listed"])).changes
    assert sorted(event.url for event in listed) == [shop.url("/late"), shop.url("/new")]
    assert "0.005 USDC on Base: Tide tables" in [event.summary for event in listed]


def test_a_first_crawl_that_takes_several_runs_makes_no_news(world, hosts):
    lister, shop = hosts(), hosts()
    items = [shop.on(f"/forecast/{number}", paywall()) for number in range(6)]
    world.crawl(lister.lists(items), daily_budget=2)
    world.now += HOUR
    items.append(hosts().on("/new", paywall()))
    world.crawl()
    assert [(event.kind, event.url) for event in world.catalogue.changes().changes] == [("listed", items[-1])]
    assert json.loads(world.catalogue.stats().model_dump_json())["capabilities"] == 7


def apply(world, seeds):
    asyncio.run(Jobs(world.context, seeds, asyncio.Event()).apply_seeds())


def test_an_allow_list_outlives_the_move_of_its_folder_and_no_old_copy_widens_it(world, tmp_path, caplog):
    a, b = (world.stock(f"https://{name}.example/x") for name in "ab")
    world.seed(toml='[[allow]]\nhost = "a.example"')
    apply(world, world.seeds)
    moved = world.seeds.rename(tmp_path / "moved")
    (other := tmp_path / "other.toml").write_text('[[block]]\nhost = "spam.example"')
    apply(world, other)
    assert world.verdict(b).next_probe_at > moment(world.now)

    apply(world, moved)
    (copy := tmp_path / "copy.toml").write_text('[[allow]]\nhost = "b.example"')
    apply(world, copy)
    assert (world.standing(a), world.verdict(b).next_probe_at, caplog.text) == (BLOCKED, moment(world.now), "")
    copy.unlink()
    apply(world, other)
    assert "The last [[allow]] has gone" in caplog.text


def test_of_two_label_files_the_one_applied_last_wins(world, tmp_path):
    url = world.stock("https://a.example/x")
    for name in ("old", "new", "old"):
        (file := tmp_path / f"{name}.toml").write_text(f'[[label]]\nhost = "a.example"\ncategory = "{name}"')
        apply(world, file)
        assert labels(world, url) == {"category": name}


def test_a_label_is_not_taken_for_a_host_to_block(world):
    world.stock("https://a.example/x", labels={"provider": "acme"})
    with pytest.raises(InputError, match=r"is a label.* a\.example"):
        block(world, "acme")
