"""From an intent to a plan: hard gates first, then text ranking."""
