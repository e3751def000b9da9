"""Storing a batch so that one bad record costs one record."""

import logging
from collections.abc import Callable
from typing import TypeVar

from catalogue.store.db.database import StoreError

log = logging.getLogger(__name__)

Record = TypeVar("Record")


def store_what_can_be(batch: list[Record], store: Callable[[list[Record]], None]) -> list[Record]:
    """Halves a batch that fails until each bad record stands alone, and returns those.

    `store` writes in one transaction. A store that is away is no record's fault, so that error is raised.
    """
    try:
        store(batch)
    except StoreError:
        raise
    except Exception as error:
        if len(batch) <= 1:
            log.error("A record could not be stored (%s).", type(error).__name__, exc_info=not batch)
            return batch
        middle = len(batch) // 2
        return store_what_can_be(batch[:middle], store) + store_what_can_be(batch[middle:], store)
    return []
