"""The HTTP API, a thin caller of the query service."""
