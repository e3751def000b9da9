"""Reading topics back from the stored vectors, for a caller that needs no snapshot."""

import numpy as np
from sqlalchemy import Connection, func, select

from catalogue.model.topics import Topic
from catalogue.search.embedding import VECTOR_SIZE
from catalogue.search.topics import BY_CODE, topic_codes
from catalogue.store.db.tables import targets, terms, vectors
from catalogue.store.read.filters import Filter

_ROWS_AT_ONCE = 1_000


def topics_where(connection: Connection, which: Filter, fingerprint: str) -> dict[str, Topic | None]:
    """By tool id, for those whose text has been embedded."""
    embedded = targets.join(terms).join(vectors, vectors.c.key == terms.c.search_key.concat(fingerprint))
    query = select(targets.c.tool_id, func.substr(vectors.c.vector, 1, VECTOR_SIZE)).select_from(embedded).where(which)
    found: dict[str, Topic | None] = {}
    for rows in connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
        tool_ids, stored = zip(*rows, strict=True)
        codes = topic_codes(np.frombuffer(b"".join(stored), np.int8))
        found.update(zip(tool_ids, map(BY_CODE.__getitem__, codes), strict=True))
    return found
