"""Asking a target without paying, and what its answer means."""
