"""Reads a device in a process of its own, records it, and shares the newest samples."""
