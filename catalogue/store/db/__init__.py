"""The database itself: opening it, its tables and migrations, locks, counters and search columns."""
