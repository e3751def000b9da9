"""A target's history: its health, schema versions and change events. The code is pure, and is handed the time."""
