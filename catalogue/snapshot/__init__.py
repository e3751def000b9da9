"""The admitted capabilities in memory, kept in step with the store."""
