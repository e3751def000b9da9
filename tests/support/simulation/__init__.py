"""The scheduled jobs, left alone in a market whose truth is known."""
