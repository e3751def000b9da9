"""Defaults that the command line and the Python API share."""

import gc
from pathlib import Path

DEFAULT_DB = "tollmap.db"
DEFAULT_PORT = 8000


def shipped_seeds() -> Path:
    """Inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / "seeds" if (package / "seeds").is_dir() else package.parent / "seeds"


def collect_garbage_seldom() -> None:
    """By default Python rescans a large catalogue every few thousand allocations, which stalls crawls and requests."""
    gc.set_threshold(50_000, 20, 20)
