"""The operator's rules on hosts and URLs, and which of them cover an address."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, cast

from catalogue.base.jsontext import dump, load
from catalogue.model.address import Address, split_address
from catalogue.model.target.targets import Labels

# In place of a seed file, for a block that `tollmap block` made.
BY_COMMAND = "tollmap block"


class Rule(NamedTuple):
    """A `block` with its note, an `allow`, a `label` with its labels as JSON, or the `category` of an origin.

    The subject of the first three is a host, which covers its subdomains, or a host and a path. A path may end in `*`,
    or have a query, which must then be the same. A label's subject may also be a whole URL, which covers only itself.
    An `internal` rule has the URL of a seeded listing or origin as its subject.
    """

    kind: Literal["block", "allow", "label", "category", "internal"]
    subject: str
    value: str
    seed_file: str


def label_rule(subject: str, method: str | None, labels: Labels, seed_file: str) -> Rule:
    return Rule("label", subject, dump({"method": method, "labels": labels}), seed_file)


class InternalSources:
    """The seeded listings and origins that may be reached at a private address."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.names = frozenset(rule.subject for rule in rules if rule.kind == "internal")

    def vouch_for(self, source: str, address: Address) -> bool:
        """A source speaks for its own origin alone, since others may be able to write to it."""
        return source in self.names and split_address(source).origin == address.origin


def host_of(subject: str) -> str:
    return subject.partition("/")[0]


class Subjects:
    """Rules by their subjects, so that those which cover an address are found without trying them all."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._whole: dict[str, list[Rule]] = {}
        self._prefixes: dict[str, list[Rule]] = {}
        for rule in sorted(rules, key=lambda rule: len(rule.subject)):
            if rule.subject.endswith("*"):
                self._prefixes.setdefault(host_of(rule.subject), []).append(rule)
            else:
                host, slash, rest = rule.subject.partition("/")
                path, _, query = (slash + rest).partition("?")
                self._whole.setdefault(_key(host, path, query) if slash else host, []).append(rule)

    def __bool__(self) -> bool:
        return bool(self._whole or self._prefixes)

    def covering(self, address: Address) -> Iterator[Rule]:
        """The broadest first."""
        if not self:
            return
        parts = address.host.split(".")
        for start in reversed(range(len(parts))):
            yield from self._whole.get(".".join(parts[start:]), ())
        place = address.host + address.url.removeprefix(address.origin)
        yield from (rule for rule in self._prefixes.get(address.host, ()) if place.startswith(rule.subject[:-1]))
        for query in dict.fromkeys(("", address.query)):
            yield from self._whole.get(_key(address.host, address.path, query), ())


def _key(host: str, path: str, query: str) -> str:
    return f"{host}{path.rstrip('/')}?{query}"


class Labeller:
    """The labels that rules give a target. Of two that disagree, the narrower wins."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        rules = list(rules)
        self._categories = {rule.subject: rule.value for rule in rules if rule.kind == "category"}
        self._by_url: dict[str, list[Rule]] = {}
        patterns = []
        for rule in rules:
            if rule.kind == "label" and rule.subject.startswith(("http://", "https://")):
                self._by_url.setdefault(rule.subject, []).append(rule)
            elif rule.kind == "label":
                patterns.append(rule)
        self._subjects = Subjects(patterns)

    def labels(self, address: Address, method: str) -> Labels:
        found = {"category": self._categories[address.origin]} if address.origin in self._categories else {}
        covering = [*self._subjects.covering(address), *self._by_url.get(address.url, ())]
        stated = [load(rule.value) for rule in covering]
        for wanted in (None, method):
            for rule in stated:
                if rule["method"] == wanted:
                    found |= rule["labels"]
        return cast(Labels, found)
