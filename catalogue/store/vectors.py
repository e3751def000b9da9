"""Embeddings, kept by text so that each is made once."""

import hashlib
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, select

from catalogue.model.reasons import State
from catalogue.store.database import chunks, upsert
from catalogue.store.tables import targets, terms, vectors


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def load_vectors(connection: Connection, texts: Collection[str]) -> dict[str, bytes]:
    by_key = {text_key(text): text for text in texts}
    return {
        by_key[key]: vector
        for keys in chunks(list(by_key))
        for key, vector in connection.execute(select(vectors).where(vectors.c.key.in_(keys)))
    }


def save_vectors(connection: Connection, made: Mapping[str, bytes]) -> None:
    upsert(connection, vectors, [{"key": text_key(text), "vector": vector} for text, vector in made.items()])


def texts_without_vectors(connection: Connection) -> list[str]:
    query = select(terms.c.search_text).join(targets).where(targets.c.state == State.ADMITTED)
    return list(dict.fromkeys(connection.scalars(query.where(terms.c.search_key.not_in(select(vectors.c.key))))))


def forget_unused_vectors(connection: Connection) -> None:
    connection.execute(
        delete(vectors).where(~select(terms.c.target_id).where(terms.c.search_key == vectors.c.key).exists())
    )
