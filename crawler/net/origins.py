"""What a pass knows about each origin: its stored state, and how connecting to it has gone."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from catalogue.model.target.targets import OriginState
from crawler.net.messages import NoAnswer

LoadOrigins = Callable[[list[str]], Awaitable[Mapping[str, OriginState]]]


@dataclass
class Origin:
    """One scheme, host and port. `changed` is set when `state` needs saving."""

    state: OriginState = field(default_factory=OriginState)
    changed: bool = False
    robots_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    failed_dials: int = 0
    last_failure: tuple[int, NoAnswer] | None = None

    def pause(self, until: int) -> None:
        self.state.paused_until = max(self.state.paused_until, until)
        self.changed = True

    def note_sale(self) -> None:
        if not self.state.sells:
            self.state.sells = self.changed = True


class Origins:
    """The origins of one pass, by name. With `reread_robots`, no stored robots.txt is trusted."""

    def __init__(self, load: LoadOrigins, *, reread_robots: bool = False) -> None:
        self._load, self._reread_robots = load, reread_robots
        self._known: dict[str, Origin] = {}

    async def get(self, name: str) -> Origin:
        if name not in self._known:
            await self.refresh([name])
        return self._known[name]

    async def refresh(self, names: Iterable[str]) -> None:
        """Loads new origins together, and takes note of any sale that another worker has seen."""
        for name, stored in (await self._load(list(set(names)))).items():
            state = replace(stored, robots_due_at=0) if self._reread_robots else stored
            self._known.setdefault(name, Origin(state)).state.sells |= stored.sells

    def take_changes(self) -> dict[str, OriginState]:
        """Copies of the states that have changed since this was last asked."""
        changes = {name: replace(origin.state) for name, origin in self._known.items() if origin.changed}
        for name in changes:
            self._known[name].changed = False
        return changes
