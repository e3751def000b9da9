"""Mandates: an owner's standing approval of one service, which the wallet holds every later run inside."""
