"""What may be published of a target whose probes may have carried a seed's query, body or headers."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from catalogue.base.jsontext import Json, load
from catalogue.base.redaction import without_queries
from catalogue.model.targets import Trust
from catalogue.model.verdicts import quoted_input

SUBMITTED = "submission"
_PRIVATE_PARTS = frozenset({"query", "body", "headers"})


class Provenance(NamedTuple):
    """Where a stored target's samples came from, which decides how much of its probes is public.

    A redirect or a template hands its samples on with no note of their author, so those count as a seed's.
    """

    trust: int
    source: str
    hops: int
    hints_json: str

    def url(self, stored: str) -> str:
        """A redirect may have copied the sample's query into its successor's URL."""
        if "?" not in stored or not self._is_inherited:
            return stored
        return without_sample(stored, self._sample())

    def quoted(self, worked: Json | None) -> Json | None:
        """The public part of the input that got a price."""
        if worked and (self._is_inherited or self._has_private_sample):
            worked = {part: value for part, value in worked.items() if part not in _PRIVATE_PARTS}
        return quoted_input(worked)

    def path_example(self) -> Json:
        """The values that a listing or the origin gave for the path's parameters. A seed's are no example."""
        path: Json = {} if self.trust == Trust.SEED or self._is_inherited else self._sample().get("path", {})
        return path

    def detail(self, stored_url: str, detail: Json) -> Json:
        """The account of the latest probe. An answer may echo a private request, so its excerpt goes too."""
        steps = detail.get("steps", [])
        was_unseeded = self.trust == Trust.UNCLAIMED and self.source != SUBMITTED
        are_declared = all(self._is_declared(stored_url, step) for step in steps)
        if are_declared and not was_unseeded and not self._has_private_sample:
            return detail
        return _bare(detail) | {"steps": [_bare(step) for step in steps]}

    @property
    def _is_inherited(self) -> bool:
        is_from_manifest = not self.hops and self.source.partition("://")[2].partition("/")[1:] == ("/", "")
        return self.trust == Trust.ORIGIN and not is_from_manifest

    @property
    def _has_private_sample(self) -> bool:
        may_be_a_seeds = self.trust == Trust.SEED or self._is_inherited
        return may_be_a_seeds and not _PRIVATE_PARTS.isdisjoint(self._sample())

    def _sample(self, kind: str = "sample") -> Json:
        sample: Json = load(self.hints_json).get(kind, {})
        return sample

    def _is_declared(self, stored_url: str, step: Json) -> bool:
        """Whether today's samples account for a request. One that they do not may be from a seed that has gone."""
        samples = self._sample(), self._sample("built_sample")
        declared = _pairs(stored_url).union(*(sample.get("query", {}).items() for sample in samples))
        bodies: list[Any] = [None, {}, *(sample.get("body") for sample in samples)]
        return _pairs(step["url"]) <= declared and step.get("body") in bodies


def without_sample(url: str, sample: Mapping[str, Any]) -> str:
    """The URL less each part of its query that the sample supplied."""
    place, _, query = url.partition("?")
    supplied = sample.get("query", {}).items()
    kept = "&".join(pair for pair in query.split("&") if not supplied & parse_qsl(pair))
    return f"{place}?{kept}" if kept else place


def _pairs(url: str) -> set[tuple[str, str]]:
    return set(parse_qsl(url.partition("?")[2]))


def _bare(told: Json) -> Json:
    kept = {key: value for key, value in told.items() if key not in ("body", "excerpt")}
    return {key: without_queries(value) if isinstance(value, str) else value for key, value in kept.items()}
