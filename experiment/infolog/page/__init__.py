"""The search page: what it asks of the index, and its files."""
