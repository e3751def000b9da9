"""Secrets that tollmap makes for itself. Each is a private file in the user's data folder, and in no database."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_data_path

from catalogue.base.errors import TollmapError


def secret_path(name: str) -> Path:
    return Path(user_data_path("tollmap"), name)


def kept_secret(name: str, make: Callable[[], str]) -> str:
    """`make` is called only if there is no such file yet."""
    path = secret_path(name)
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
                print(make(), file=draft, flush=True)
                path.hardlink_to(draft.name)  # whole or not at all, and the first of several processes wins
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise TollmapError(f"Cannot keep a secret in {path}: {error.strerror}.") from None
