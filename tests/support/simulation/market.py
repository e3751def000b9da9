"""The merchants. Each knows what is true of it, and what it has told the crawler."""

from collections import Counter

from tests.support.hosts import paywall, reply
from tests.support.offers import PAYEE, option

# Few enough that terms often return to what they were.
_PRICES = ("1000", "2000", "5000", "60000")
_PAYEES = (PAYEE, "0x" + "c3" * 20, "0x" + "d4" * 20)


class Shop:
    """One origin. `ailment` is None while it is alive, and otherwise "refuses" or the status that it answers."""

    def __init__(self, host, routes, on_quote):
        self.host, self.ailment, self.is_listening = host, None, True
        self.terms = {"price": _PRICES[0], "payee": _PAYEES[0]}
        self._on_quote, self._moves = on_quote, 0
        self.listed = [self._sell(f"/route{number}") for number in range(routes)]
        self.live = list(self.listed)

    def change(self, rng, kind):
        choices = _PRICES if kind == "price" else _PAYEES
        self.terms[kind] = rng.choice([choice for choice in choices if choice != self.terms[kind]])

    def move_a_route(self):
        """Its listing goes on naming the old place."""
        place = self._moves % len(self.live)
        self._moves += 1
        old, self.live[place] = self.live[place], self._sell(f"/moved{self._moves}")
        self.host.on(old.removeprefix(self.host.url()), reply(308, location=self.live[place]))

    def _sell(self, path):
        def quote(_):
            if self.ailment:
                return reply(self.ailment)
            self._on_quote(self.host.url(path), dict(self.terms))
            return paywall(option(self.terms["price"], payTo=self.terms["payee"]))

        return self.host.on(path, quote)


class Market:
    """Shops, one listing of them all, and a host whose POST routes have no paywall. `runs` counts their calls."""

    def __init__(self, hosts, on_quote):
        routes = {"steady": 2, "quiet": 1, "fickle": 2, "mortal": 5, "frail": 1, "flapping": 2, "moving": 3}
        self.shops = {name: Shop(hosts(), count, on_quote) for name, count in routes.items()}
        self.runs, self.on_run = Counter(), lambda url: None
        self._directory, self._careless = Shop(hosts(), 0, on_quote), Shop(hosts(), 0, on_quote)
        self._items = [url for shop in self.shops.values() for url in shop.listed]
        self.listing = self._directory.host.lists(self._items)

    def list_a_post_that_runs(self):
        path = f"/run{len(self.runs)}"

        def run(_):
            self.runs[url] += 1
            self.on_run(url)
            return reply(200)

        url = self._careless.host.on(f"POST {path}", run)
        self.runs[url] = 0
        self._items.append({"resource": url, "method": "POST"})
        return url

    def set_reachable(self, is_reachable):
        """While our own network is down, no host takes a connection."""
        for shop in (*self.shops.values(), self._directory, self._careless):
            should_listen = is_reachable and shop.ailment != "refuses"
            if should_listen and not shop.is_listening:
                shop.host.start()
            elif shop.is_listening and not should_listen:
                shop.host.stop()
            shop.is_listening = should_listen
            shop.host.log.clear()
