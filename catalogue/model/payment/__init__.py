"""What a call costs, and the ways to pay for it."""
