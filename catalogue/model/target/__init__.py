"""A URL that we keep track of, and what we make of it."""
