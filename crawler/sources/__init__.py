"""Listings and origins' manifests, which nominate targets."""
