"""What we remember: health, schema versions and change events. All of it is pure, and is handed the time."""
