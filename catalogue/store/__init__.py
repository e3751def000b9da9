"""The database: tables, migrations, and every read and write."""
