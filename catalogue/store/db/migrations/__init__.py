"""Alembic migrations. A new one is named by the next number, which also goes in database.SCHEMA_VERSION."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from catalogue.store.db.search import rebuild_search_texts


def upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
    rebuild_search_texts(connection)
