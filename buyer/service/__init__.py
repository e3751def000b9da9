"""The service checks live terms, forwards a payment once, reconciles it and signs evidence. It has no buyer's key."""
