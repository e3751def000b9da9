"""Defaults that the command line and the Python API share."""

from pathlib import Path

DEFAULT_DB = "tollmap.db"
DEFAULT_PORT = 8000


def shipped_seeds() -> Path:
    """Inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / "seeds" if (package / "seeds").is_dir() else package.parent / "seeds"
