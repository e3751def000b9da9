"""How we learn: seed files, spiders, the guarded fetcher, admission and sanitising."""
