"""An invented market on loopback, and a tour of the product against it."""
