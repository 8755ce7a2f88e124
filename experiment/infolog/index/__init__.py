"""Turns pictures into what can be searched, and keeps it."""
