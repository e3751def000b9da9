"""Seed files: where a crawl starts, and what the operator says about what it finds."""
