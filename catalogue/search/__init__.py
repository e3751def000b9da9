"""Matching a need to merchant text: words, embeddings and the relevance floor. Nothing here can move a gate."""
