"""What the buyer reads and writes."""
