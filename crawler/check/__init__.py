"""Probing now, for a person, on the crawl's own code and storing nothing."""
