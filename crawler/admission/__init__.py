"""Admission: checking whether a 402 answer is valid x402 v2, and reading the terms that it offers."""
