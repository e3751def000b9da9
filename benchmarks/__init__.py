"""Measurements of ranking quality and speed, each beside a baseline. docs/performance.md has the commands."""
