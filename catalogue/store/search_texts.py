"""The columns that ranking reads. They are made from a target's terms, and made again after every migration."""

from dataclasses import fields
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, update

from catalogue.base.jsontext import Json
from catalogue.model.address import stored_address
from catalogue.model.terms import Terms
from catalogue.search.documents import document_of
from catalogue.store.database import chunks
from catalogue.store.tables import targets, terms
from catalogue.store.vectors import text_key

# What `search_columns` reads of a target, and of its terms.
PLACE: tuple[str, ...] = ("id", "method", "url", "origin", "host", "mcp_tool")
OFFERED = tuple(field.name for field in fields(Terms))


def search_columns(target: Row[Any], offered: Terms) -> Json:
    path = stored_address(target.url, target.origin, target.host).path
    document = document_of(offered, target.method, path, target.mcp_tool)
    return {
        "search_text": document.text,
        "search_key": text_key(document.text),
        "search_words": document.words,
        "search_credit": document.credit,
        "search_judged": document.judged,
    }


def rebuild_search_texts(connection: Connection) -> None:
    """Merchants whose terms never change would otherwise be ranked by an older tollmap's reading of them for ever."""
    stored = select(*targets.c[PLACE], *terms.c[OFFERED]).select_from(targets.join(terms))
    rewrite = update(terms).where(terms.c.target_id == bindparam("id"))
    for ids in chunks(connection.scalars(select(terms.c.target_id)).all()):
        rows = connection.execute(stored.where(targets.c.id.in_(ids))).all()
        connection.execute(rewrite, [{"id": row.id} | search_columns(row, _terms_in(row)) for row in rows])


def _terms_in(row: Row[Any]) -> Terms:
    return Terms(**{name: getattr(row, name) for name in OFFERED})
