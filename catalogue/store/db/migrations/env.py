"""Alembic's entry point. It runs inside the caller's transaction, so a failed upgrade changes nothing."""

from alembic import context

from catalogue.store.db.tables import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
