"""What every other part needs: time, errors, limits, JSON and users' files."""
