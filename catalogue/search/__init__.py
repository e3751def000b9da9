"""Matching a need to merchant text: words, embeddings and the judge. Nothing here can move a gate."""
