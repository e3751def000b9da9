"""The input that a probe sends."""
