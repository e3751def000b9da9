"""What ranking reads: columns that are made from a target's terms, and embeddings, which are kept by text."""

import hashlib
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, select, update

from catalogue.base.jsontext import Json
from catalogue.history.terms import TERM_NAMES
from catalogue.model.address import stored_address
from catalogue.model.payment.terms import Terms
from catalogue.model.target.reasons import State
from catalogue.search.documents import document_of
from catalogue.store.db.statements import chunks, upsert
from catalogue.store.db.tables import targets, terms, vectors

# What `search_columns` reads of a target.
TARGET_COLUMNS: tuple[str, ...] = ("id", "method", "url", "origin", "host", "mcp_tool")

# A vector's key is its text's key, followed by the fingerprint of the weights that made it.
_TEXT_KEY_LENGTH = 32


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_TEXT_KEY_LENGTH]


def load_vectors(connection: Connection, fingerprint: str, texts: Collection[str]) -> dict[str, bytes]:
    by_key = {text_key(text) + fingerprint: text for text in texts}
    return {
        by_key[key]: vector
        for keys in chunks(list(by_key))
        for key, vector in connection.execute(select(vectors).where(vectors.c.key.in_(keys)))
    }


def save_vectors(connection: Connection, fingerprint: str, made: Mapping[str, bytes]) -> None:
    rows = [{"key": text_key(text) + fingerprint, "vector": vector} for text, vector in made.items()]
    upsert(connection, vectors, rows)


def texts_without_vectors(connection: Connection, fingerprint: str) -> list[str]:
    query = select(terms.c.search_judged).join(targets).where(targets.c.state == State.ADMITTED)
    has_vector = select(vectors.c.key).where(vectors.c.key == terms.c.search_key.concat(fingerprint)).exists()
    return list(dict.fromkeys(connection.scalars(query.where(~has_vector))))


def forget_unused_vectors(connection: Connection) -> None:
    """Those of other weights stay while their text does, since another version may share the database."""
    its_text = func.substr(vectors.c.key, 1, _TEXT_KEY_LENGTH)
    is_used = select(terms.c.target_id).where(terms.c.search_key == its_text).exists()
    connection.execute(delete(vectors).where(~is_used))


def search_columns(target: Row[Any], stated: Terms) -> Json:
    path = stored_address(target.url, target.origin, target.host).path
    document = document_of(stated, target.method, path, target.mcp_tool)
    return {
        "search_text": document.text,
        "search_key": text_key(document.judged),
        "search_words": document.words,
        "search_credit": document.credit,
        "search_judged": document.judged,
        "search_acts": document.acts,
    }


def rebuild_search_texts(connection: Connection) -> None:
    """Merchants whose terms never change would otherwise be ranked by an older tollmap's reading of them for ever."""
    stored = select(*targets.c[TARGET_COLUMNS], *terms.c[TERM_NAMES]).select_from(targets.join(terms))
    rewrite = update(terms).where(terms.c.target_id == bindparam("id"))
    for ids in chunks(connection.scalars(select(terms.c.target_id)).all()):
        rows = connection.execute(stored.where(targets.c.id.in_(ids))).all()
        connection.execute(rewrite, [{"id": row.id} | search_columns(row, _terms_in(row)) for row in rows])


def _terms_in(row: Row[Any]) -> Terms:
    return Terms(**{name: getattr(row, name) for name in TERM_NAMES})
