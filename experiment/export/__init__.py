"""Sessions as study tables, in memory and on disk."""
