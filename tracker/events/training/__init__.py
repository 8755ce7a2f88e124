"""Fits the network. Nothing here is imported to detect events."""
