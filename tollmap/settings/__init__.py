"""How tollmap is configured. This file has the defaults that every surface shares, and is quick to import."""

import gc
import logging
from pathlib import Path

from catalogue.base.redaction import without_queries

DEFAULT_DB = "tollmap.db"
DEFAULT_PORT = 8000


class _LogFormatter(logging.Formatter):
    """Leaves out every query string, whichever library logged it, since one may hold the operator's key."""

    def format(self, record: logging.LogRecord) -> str:
        return without_queries(super().format(record))


def shipped_seeds() -> Path:
    """Inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "seeds" if (package / "seeds").is_dir() else package.parent / "seeds"


def set_up_process(*, chatty: bool = False) -> None:
    """`chatty` also logs progress, as a long-running job should."""
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    for package in ("tollmap", "scheduler", "buyer", "catalogue") if chatty else ():
        logging.getLogger(package).setLevel(logging.INFO)
    # By default Python rescans a large catalogue every few thousand allocations, which stalls crawls and requests.
    gc.set_threshold(50_000, 20, 20)
