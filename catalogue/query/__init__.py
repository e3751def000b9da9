"""The questions that every surface asks of a catalogue. None of them contacts a merchant."""
