"""Whether a 402 answer is valid x402 v2, and the terms that it offers."""
