"""Staying usable across `os.fork`, which copies locks and open connections, and no thread but the caller's."""

import os
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
Hooks = WeakKeyDictionary[Any, Callable[[Any], object]]

_before: Hooks = WeakKeyDictionary()
_in_parent: Hooks = WeakKeyDictionary()
_in_child: Hooks = WeakKeyDictionary()


def on_fork(
    owner: Owner,
    *,
    in_child: Callable[[Owner], object],
    before: Callable[[Owner], object] | None = None,
    in_parent: Callable[[Owner], object] | None = None,
) -> None:
    """As `os.register_at_fork`, but for only as long as `owner` lives. Each hook is given it, and must not hold it."""
    for hooks, hook in ((_before, before), (_in_parent, in_parent), (_in_child, in_child)):
        if hook:
            hooks[owner] = hook


def _run(hooks: Hooks) -> None:
    """Newest first, so that whatever uses a resource is dealt with before the resource is."""
    for reference in reversed(hooks.keyrefs()):
        if (owner := reference()) is not None:
            hooks[owner](owner)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _run(_before), after_in_parent=lambda: _run(_in_parent), after_in_child=lambda: _run(_in_child)
    )
