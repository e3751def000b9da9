"""Paying: the client that holds the wallet, the service that forwards, and what the two share."""
