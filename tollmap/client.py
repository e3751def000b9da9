"""The Python API, the same over a local database and a remote server."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from catalogue import limits
from catalogue.history.dossier import Dossier
from catalogue.jsontext import Json
from catalogue.pages import Changes
from catalogue.resolve.constraints import Constraints
from catalogue.resolve.intent import Intent, parse_intent, under_profile
from catalogue.resolve.plan import Plan
from catalogue.resolve.policy import Profile, load_profile
from catalogue.service import Catalogue
from catalogue.store.database import Database, StoreError
from catalogue.terms import SideEffects
from catalogue.verdicts import Verdict
from tollmap.remote import RemoteCatalogue
from tollmap.settings import DEFAULT_DB


class Limits(TypedDict, total=False):
    """An intent's constraints."""

    max_cost: int | str
    asset: str
    networks: Sequence[str]
    schemes: Sequence[str]
    allowed_providers: Sequence[str]
    blocked_providers: Sequence[str]
    allowed_tools: Sequence[str]
    blocked_tools: Sequence[str]
    categories: Sequence[str]
    max_side_effects: SideEffects
    receipt_required: bool
    evidence_required: bool | Sequence[str]
    required_freshness_ms: int
    max_latency_ms: int
    min_success_rate: float
    require_stable_schema_for_ms: int
    max_breaking_changes_30d: int
    include_external: bool


class Client:
    def __init__(self, catalogue: Catalogue | RemoteCatalogue, profile: Profile | None = None) -> None:
        self._catalogue, self._profile = catalogue, profile

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        (self._catalogue.database if isinstance(self._catalogue, Catalogue) else self._catalogue).close()

    def resolve(self, need: str, *, input: Json | None = None, limit: int = 5, **constraints: Unpack[Limits]) -> Plan:
        """Raises InvalidIntent for a constraint that is unknown or of the wrong type."""
        plan = self._catalogue.resolve(self._intent(need, input, limit, constraints))
        if isinstance(self._catalogue, Catalogue):
            with suppress(StoreError):  # a catalogue that may only be read still gives plans
                self._catalogue.note_interest()
        return plan

    def capability(self, tool: str) -> Dossier | None:
        """Terms, health and history, by tool id or URL."""
        return next(iter(self._catalogue.dossiers(tool, limit=1)), None)

    def verdicts(self, url: str) -> list[Verdict]:
        """Why a URL, or everything on a host, is or is not listed."""
        page = self._catalogue.verdicts(url, limits.PAGE_ITEMS)
        found = page.verdicts
        while page.next_cursor:
            page = self._catalogue.verdicts(url, limits.PAGE_ITEMS, page.next_cursor)
            found += page.verdicts
        return found

    def changes(self, cursor: str | None = None, limit: int = 100) -> Changes:
        """Pass the result's `next_cursor` to get exactly what came after."""
        return self._catalogue.changes(cursor=cursor, limit=limit)

    def _intent(self, need: str, input: Json | None, limit: int, constraints: Limits) -> Intent:
        aliases = {name: field.alias for name, field in Constraints.model_fields.items()}
        wire = {aliases.get(name, name): _on_the_wire(name, value) for name, value in constraints.items()}
        return under_profile(
            parse_intent({"need": need, "input": input, "limit": limit, "constraints": wire}), self._profile
        )


def _on_the_wire(name: str, value: Any) -> Any:
    if name == "max_cost" and type(value) is int:
        return str(value)
    return list(value) if isinstance(value, tuple) else value


def connect(where: str | PathLike[str] = DEFAULT_DB, *, profile: str | PathLike[str] | None = None) -> Client:
    """`where` is a database's path or URL, or a server's http(s) URL. `profile` is a file that binds every plan."""
    location, standing = fspath(where), load_profile(Path(profile)) if profile else None
    if location.startswith(("http://", "https://")):
        return Client(RemoteCatalogue(location), standing)
    return Client(Catalogue(Database(location)), standing)
