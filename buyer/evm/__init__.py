"""All that knows a chain: reading it, signing for it and sending to it."""
