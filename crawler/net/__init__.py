"""The way out to the network: the guarded fetcher, politeness, and the rules on what may be asked."""
