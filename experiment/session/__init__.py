"""A session: planning it, running it, and its folder."""
