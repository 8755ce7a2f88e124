"""Tobii Pro, through TittaPy."""
