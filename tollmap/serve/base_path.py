"""Serving under a sub-path, such as /tollmap."""

import re

from starlette.types import ASGIApp, Receive, Scope, Send

from catalogue.base.errors import InputError

_SEGMENTS = re.compile(r"(?:/[\w~-][\w.~-]*)*", re.ASCII)


def base_path_of(typed: str) -> str:
    """With a slash before it and none after. The root is empty."""
    path = f"/{typed.strip().strip('/')}".rstrip("/")
    if not _SEGMENTS.fullmatch(path):
        raise InputError("Write --base-path as a plain path, such as /tollmap.")
    return path


class BasePath:
    """A request may come with the base path or without it, so a proxy may strip it or not. Links always have it."""

    def __init__(self, app: ASGIApp, base: str) -> None:
        self._app, self._base = app, base

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and self._base:
            path = scope["path"]
            route = path.removeprefix(self._base) if f"{path}/".startswith(f"{self._base}/") else path
            scope = {**scope, "root_path": self._base, "path": self._base + (route or "/")}
        await self._app(scope, receive, send)


def route_path(scope: Scope) -> str:
    path: str = scope["path"]
    return path.removeprefix(scope.get("root_path", ""))
