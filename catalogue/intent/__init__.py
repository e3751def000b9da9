"""What an agent asks for: a need, constraints and a standing profile, and the gates that those compose into."""
