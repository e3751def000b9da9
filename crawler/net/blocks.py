"""The operator's block list."""

from collections.abc import Iterable

from catalogue.model.address import Address
from catalogue.model.reasons import Reason
from catalogue.model.targets import Outcome, Rule


class Blocks:
    """A subject is a host, which covers its subdomains, or a host with a path that may end in `*`."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._by_host: dict[str, list[tuple[str, str]]] = {}
        for rule in rules:
            if rule.kind == "block":
                host, slash, path = rule.subject.partition("/")
                self._by_host.setdefault(host, []).append((slash + path, rule.value))

    def outcome(self, address: Address) -> Outcome | None:
        labels = address.host.split(".")
        for start in range(len(labels) if self._by_host else 0):
            for path, note in self._by_host.get(".".join(labels[start:]), ()):
                if not path or (start == 0 and _covers(path, address.path)):
                    return Outcome(Reason.OPERATOR_BLOCK, note or "the operator's seed file blocks it")
        return None

    def covers(self, address: Address) -> bool:
        return self.outcome(address) is not None


def _covers(pattern: str, path: str) -> bool:
    return path.startswith(pattern[:-1]) if pattern.endswith("*") else path.rstrip("/") == pattern.rstrip("/")
