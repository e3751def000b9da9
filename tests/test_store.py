import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from catalogue.money import UINT256_MAX
from catalogue.store.database import SCHEMA_VERSION, VERSION_TABLE, Database, StoreError
from tests.support.offers import option


def test_the_migrations_build_exactly_the_tables(world):
    with world.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert context.get_current_revision() == SCHEMA_VERSION
        assert compare_metadata(context, SQLModel.metadata) == []


def test_awkward_values_come_back_exactly(world):
    stated = option(str(UINT256_MAX), extra={"z": "\x00", "a": "\u202e"})
    url = world.stock("https://a.example/" + "x" * 1_900, stated, description="nul\x00 and \ud800 half")
    verdict = world.verdict(url)
    assert (verdict.accepts, list(verdict.accepts[0]["extra"]), verdict.description) == (
        [stated],
        ["z", "a"],
        "nul and half",
    )


def test_files_that_are_not_ours_are_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("my notes\n" * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE recipes (name)")
    for name, said in (("notes.txt", "not a database"), ("other.db", "some other program's")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(StoreError, match=said):
            Database(str(tmp_path / name), create=True)
        assert (tmp_path / name).read_bytes() == before
