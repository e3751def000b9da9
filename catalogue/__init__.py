"""What we know: terms, store, history, health, and resolving an intent against them."""
