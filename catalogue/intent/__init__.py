"""What an agent asks for: a need, constraints and a standing profile."""
